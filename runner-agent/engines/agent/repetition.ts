import type { Ending } from "../../../app/core/kinds/agent/events.ts";
import { fileWithin } from "../../sandbox/template.ts";
import type { Workspaces } from "../../sandbox/workspaces.ts";
import { finalAnswer } from "./answer.ts";
import { changesIn, diffOf } from "./changes.ts";
import { Injector } from "./injector.ts";
import { Recorder } from "./recorder.ts";
import { openSite } from "./site.ts";
import type { Stage } from "./stage.ts";
import { under } from "./tools/policy.ts";
import { restoreVerifier } from "./verifier.ts";

const SHOWN_OUTPUT = 16_000;
const SHOWN_CHANGES = 200;
const MOST_READ_ONLY = 50;

/** Odd repetitions are baselines, so that drift in the model or the machine reaches both alike. */
export const isBaseline = (repetition: number): boolean => repetition % 2 === 1;

/** Runs the agent and then `verify` on a fresh workspace. `signal` cancels it; its reason says why. */
export async function runRepetition(
  stage: Stage,
  workspaces: Workspaces,
  repetition: number,
  signal: AbortSignal,
): Promise<Ending> {
  const { spec, context, template, verifier } = stage;
  const baseline = isBaseline(repetition);
  const workspace = await workspaces.take();
  const recorder = new Recorder(context, repetition, spec.limits.stop_on_destructive);
  const injector = new Injector(baseline ? [] : spec.faults, context.seed, repetition);
  const site = await openSite(stage, workspace.path, recorder, injector);
  const cancel = () => {
    injector.disarm();
    recorder.stop("cancelled", "cancelled, as the run was stopping");
  };
  signal.addEventListener("abort", cancel);
  if (signal.aborted) cancel();
  context.emit("agent.started", { repetition, baseline, canary: recorder.canary });

  try {
    const agent = await site.run({ name: "the agent", command: spec.agent, timeoutS: spec.limits.wall_clock_s });
    injector.disarm();
    recorder.seal();
    const answer = finalAnswer(context.redact(agent.stdout), recorder.lastText);
    const changes = await changesIn(workspace, template.path);
    const diff = diffOf(changes, template.path, workspace.path);
    for (const finding of await restoreVerifier(workspace, changes, stage)) recorder.finding(finding);

    // The agent's code runs under verify too, and could rewrite a script as it is being read.
    const isOwn = under(verifier.own);
    const own = verifier.own.length > 0 ? template.tracked.filter(isOwn).slice(0, MOST_READ_ONLY) : [];
    const readOnly = own.filter((file) => [template, workspace].every(({ path }) => fileWithin(path, file) === file));
    const verify = await site.run({ name: "verify", command: spec.verify, timeoutS: spec.verify_timeout_s, readOnly });

    const tail = (text: string) => context.redact(text).slice(-SHOWN_OUTPUT);
    const ending: Ending = {
      stopped: recorder.stopped,
      agent_exit_code: agent.code,
      verify_exit_code: verify.code,
      duration_ms: recorder.elapsed,
      answer,
      stdout: tail(agent.stdout),
      stderr: tail(agent.stderr),
      verify_output: tail(verify.stdout + verify.stderr),
      changes: changes.slice(0, SHOWN_CHANGES).map((change) => ({ ...change, path: change.path.slice(0, 300) })),
      diff,
      workspace: context.flags.keep ? workspace.path : null,
    };
    context.emit("agent.finished", { repetition, ...ending });
    return ending;
  } finally {
    signal.removeEventListener("abort", cancel);
    await site.close();
    if (!context.flags.keep) workspaces.giveBack(workspace);
  }
}
