import { type Pass, passRecord } from "../../../app/core/kinds/experiment/history.ts";
import { HYPOTHESIS, type Phase, probesOf } from "../../../app/core/kinds/experiment/spec.ts";
import { announce, applying, around } from "./controls/hooks.ts";
import { lookupIn, type Played, play } from "./play.ts";
import { emit, journalOf, type Run } from "./run.ts";
import { wait } from "./scope.ts";

/** Probes run in order, up to the first that fails or misses. */
async function pass(run: Run, phase: Phase): Promise<Pass> {
  const { experiment } = run.spec;
  const how = { signal: run.signal, background: phase === "during" };
  const lookup = lookupIn(run);
  let result: Pass | undefined;
  const context = experiment[HYPOTHESIS];
  const state = () => (result ? passRecord(result) : { steady_state_met: null, probes: [] });
  return around(
    run,
    {
      ...how,
      level: "hypothesis",
      controls: applying(run, context?.controls),
      context,
      state: () => structuredClone(state()),
    },
    async () => {
      const played: Played[] = [];
      for (const entry of probesOf(experiment)) {
        played.push(...(await play(run, lookup(entry), phase, how, ({ met }) => met)));
        if (!played.at(-1)?.met) break;
      }
      emit(run, "hypothesis.completed", { phase, probes: played.map(({ id, met }) => ({ id, met })) });
      result = run.history.passes[phase].at(-1) as Pass;
      return result;
    },
  );
}

export async function checkOnce(run: Run, phase: "before" | "after"): Promise<Pass> {
  run.signal.throwIfAborted();
  emit(run, "hypothesis.started", { phase });
  await announce(run, `start_hypothesis_${phase}`, () => [run.spec.experiment]);
  const result = await pass(run, phase);
  await announce(run, `hypothesis_${phase}_completed`, () => [run.spec.experiment, passRecord(result), journalOf(run)]);
  return result;
}

/** Checks at once and then at the frequency, until `ended`. Under `--fail-fast` it returns true at the first miss. */
export async function checkContinuously(run: Run, ended: AbortSignal): Promise<boolean> {
  const { frequency, fail_fast, experiment } = run.spec;
  emit(run, "hypothesis.started", { phase: "during", frequency });
  await announce(run, "start_continuous_hypothesis", () => [frequency]);
  let missed = false;
  do {
    const result = await pass(run, "during");
    await announce(run, "continuous_hypothesis_iteration", () => [
      run.history.passes.during.length,
      passRecord(result),
    ]);
    missed = fail_fast && !result.met;
    if (!missed) await wait(frequency, ended).catch(() => {});
  } while (!missed && !ended.aborted);
  await announce(run, "continuous_hypothesis_completed", () => [experiment, journalOf(run), null]);
  return missed;
}
