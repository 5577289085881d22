import { runRecord } from "../../../app/core/kinds/experiment/history.ts";
import { announce, applying, around } from "./controls/hooks.ts";
import { checkContinuously } from "./hypothesis.ts";
import { lookupIn, play } from "./play.ts";
import { emit, type Run } from "./run.ts";

/** Plays the method, beside the continuous hypothesis if there is one. Nothing that it began runs on after it. */
export async function playMethod(run: Run): Promise<void> {
  const { spec, signal, history } = run;
  const { experiment } = spec;
  const errors: unknown[] = [];
  const noting = (error: unknown) => void errors.push(error);
  let failedFast = false;
  const goOn = () => !failedFast && errors.length === 0;

  const ended = new AbortController();
  const checking =
    spec.phases.includes("during") &&
    checkContinuously(run, ended.signal).then((missed) => {
      failedFast = missed;
    }, noting);

  emit(run, "method.started", null);
  await announce(run, "start_method", () => [experiment]);
  const state = () => structuredClone(history.method.map(runRecord));
  await around(run, { level: "method", controls: applying(run), context: experiment, state, signal }, async () => {
    const lookup = lookupIn(run);
    const behind: Promise<unknown>[] = [];
    for (const entry of experiment.method) {
      if (!goOn()) break;
      const { background } = entry;
      const playing = (async () => play(run, lookup(entry), "method", { signal, background }, goOn))().catch(noting);
      if (background) behind.push(playing);
      else await playing;
    }
    await Promise.all(behind);
  }).catch(noting);
  if (!signal.aborted || signal.reason.kind === "control" || signal.reason.name === "SIGTERM")
    emit(run, "method.completed", null);
  await announce(run, "method_completed", () => [experiment, state()]);
  ended.abort();
  await checking;
  if (errors.length > 0) throw errors[0];
}
