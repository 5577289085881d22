import { judgeLoad, type LoadSample, mergeTallies, rateEvidence, type Tally } from "../../load.ts";
import { satisfies } from "../../predicate.ts";
import type { Stage } from "./evidence.ts";
import { sequentialLoad, together } from "./sequential.ts";
import { isSampled, type Spec } from "./spec.ts";

/** The requests that were in flight as the fault was lifted are no time to recover. */
const SLIVER_MS = 20;

const builtIn = (spec: Spec) => spec.steady_state.filter((predicate) => !isSampled(spec, predicate));
const endOf = ({ offset_ms, duration_ms }: LoadSample) => offset_ms + duration_ms;

/** On its face, without asking for significance. */
function misses(spec: Spec, tally: Tally): boolean {
  return builtIn(spec).some((predicate) => {
    const rate = rateEvidence(predicate, tally, spec.slo?.target);
    return rate ? rate.possiblyGood < rate.target * rate.trials : judgeLoad(predicate, tally) === "broken";
  });
}

/** From lifting the last fault until the steady state held again. Only meaningful for a trial that did recover. */
export function recoveryTime(spec: Spec, { lifted, samples, readings }: Stage): number {
  const lift = Math.max(...lifted.map(({ offset_ms }) => offset_ms));
  let healed = lift;
  let failing = true;
  // What follows the recovery window may already meet the next trial's fault.
  const watched = samples.slice(
    0,
    samples.findLastIndex(({ window }) => window === "allowance" || window === "recovery") + 1,
  );
  for (const sample of watched.filter((each) => each.offset_ms + each.duration_ms / 2 > lift && each.requests > 0)) {
    // A stray failure long after the fault is the service's usual noise; one next to an outage is that outage's tail.
    const broken = builtIn(spec).some(
      (predicate) => judgeLoad(predicate, sample, spec.slo?.target, 0.001) === "broken",
    );
    failing = broken || (failing && misses(spec, sample));
    if (failing) healed = endOf(sample);
  }
  for (const predicate of spec.steady_state.filter((each) => isSampled(spec, each))) {
    const own = readings.filter(({ signal, window }) => signal === predicate.signal && window !== "settle");
    const lastMiss = own.findLastIndex(({ value }) => value === null || !satisfies(predicate, value));
    if (lastMiss >= 0) healed = Math.max(healed, own[lastMiss + 1]?.offset_ms ?? 0);
  }
  return healed - lift < SLIVER_MS ? 0 : Math.round(healed - lift);
}

/** Follows the slices after a fault, and gives the latest run of them once it shows the steady state again. */
export function recoveryWatch(spec: Spec): (sample: Tally) => Tally | null {
  // A sampled signal may lag behind the system, so only a whole window speaks for it.
  if (builtIn(spec).length < spec.steady_state.length) return () => null;
  let run = mergeTallies([]);
  return (sample) => {
    run = mergeTallies([run, sample]);
    if (misses(spec, run)) run = mergeTallies([]);
    const statuses = spec.steady_state.map((predicate) => sequentialLoad(predicate, run, spec.slo?.target));
    return together(statuses) === "held" ? run : null;
  };
}

/** The requests that ended a recovery early. */
export function steadyRun(spec: Spec, { samples }: Stage): Tally[] {
  const watch = recoveryWatch(spec);
  return samples
    .flatMap((sample) => (["allowance", "recovery"].includes(sample.window) && watch(sample)) || [])
    .slice(0, 1);
}
