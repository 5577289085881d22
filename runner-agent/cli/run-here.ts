import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { KIND_NAMES, type Plan } from "../../app/core/plan.ts";
import { claim } from "../jobs/claim.ts";
import { isFinal, unwrap } from "../jobs/client.ts";
import { execute } from "../jobs/execute.ts";
import type { Links } from "../jobs/session.ts";
import { graceAfter, refuseSuspension } from "./signals.ts";
import type { Caller } from "./submit.ts";

/** Local mode's runner: the same one that a team has, in this process, taking this run and no other. */
export async function runHere(
  id: string,
  plan: Plan,
  caller: Caller,
  links: Pick<Links, "onEvent" | "studyText">,
): Promise<void> {
  const { plane, flags, out, signal } = caller;
  const runner = { id: randomUUID(), name: hostname(), labels: plan.runs_on, kinds: [...KIND_NAMES] };
  const run = plane.api.v1.runs[":id"];

  for (let waitMs = 0; !signal.aborted; waitMs = 500) {
    const { job, waiting } = await claim(plane, runner, { waitMs, runId: id, signal: AbortSignal.timeout(30_000) });
    if (job) {
      refuseSuspension(out);
      const execution = { plane, runner: runner.name, policy: null, flags, signal, ...links };
      // A run that was cancelled before it started has its report already.
      return execute(job, { ...execution, giveUp: graceAfter(signal, 60_000) }).catch((error) => {
        if (!isFinal(error)) throw error;
      });
    }
    if ((await unwrap(run.$get({ param: { id } }))).status !== "queued") return;
    if (waitMs === 0 && waiting) out.say(waiting);
  }
  await unwrap(run.cancel.$post({ param: { id }, json: { reason: `${signal.reason.name} while it was queued` } }));
}
