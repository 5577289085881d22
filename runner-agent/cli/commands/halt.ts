import type { Halt } from "../../../app/api/team/halt.ts";
import { plainLine, table } from "../../../app/report/terminal.ts";
import { unwrap } from "../../jobs/client.ts";
import type { Handler } from "../command.ts";
import { withControlPlane } from "../connect.ts";
import { textFlag, when } from "../team.ts";

/** A halt reaches runners within 2 s, so by now those in contact have had their chance to confirm. */
const CONFIRM_MS = 3_000;

function describe({ halted, by, reason, at, unconfirmed }: Halt, server: string | null): string {
  // Whoever forgot --server must not believe that the team's runs have stopped.
  const runs = server ? `Runs on ${server}` : "Runs in this machine's Shakedown home";
  const state = halted ? `are halted, by ${by} at ${when(at)}${reason ? `: ${reason}` : "."}` : "are not halted.";
  const lines = [plainLine(`${runs} ${state}`)];
  if (unconfirmed.length > 0) {
    const rows = unconfirmed.map((run) => [run.run_id, run.name, run.runner ?? "", run.status]);
    lines.push("These have not confirmed that their faults are lifted. Look again with: shakedown halt --status");
    lines.push(table(["Run", "Name", "Runner", "State"], rows));
  }
  if (halted) lines.push("An admin ends the halt with: shakedown resume");
  return lines.join("\n");
}

export const halt: Handler = ({ flags, out }) =>
  withControlPlane(flags, async ({ api, server }) => {
    const look = () => unwrap(api.v1.halt.$get());
    let state = await (flags.status ? look() : unwrap(api.v1.halt.$put({ json: { reason: textFlag(flags.reason) } })));
    const deadline = flags.status ? 0 : Date.now() + CONFIRM_MS;
    while (state.unconfirmed.some(({ status }) => status === "stopping") && Date.now() < deadline) {
      await new Promise((resolve) => setTimeout(resolve, 250));
      state = await look();
    }
    out.result(state, describe(state, server));
    return 0;
  });

export const resume: Handler = ({ flags, out }) =>
  withControlPlane(flags, async ({ api, server }) => {
    const state = await unwrap(api.v1.halt.$delete());
    out.result(state, describe(state, server));
    return 0;
  });
