import { mergeTallies, type Tally } from "../../load.ts";
import type { Reading } from "./events.ts";
import { judgeSampled } from "./predicates.ts";
import { sequentialLoad, together } from "./sequential.ts";
import { isSampled, type Spec } from "./spec.ts";

/**
 * Follows a trial slice by slice, and tells when it may end: as soon as it is broken or, if it is `quick`, has held.
 * A sampled signal can break a trial early, but only a whole window shows that it holds.
 */
export function trialDecision(
  spec: Spec,
  quick: boolean,
): (sample: Tally | null, readings: readonly Reading[]) => boolean {
  let tally = mergeTallies([]);
  return (sample, readings) => {
    if (sample) tally = mergeTallies([tally, sample]);
    const status = together(
      spec.steady_state.map((predicate) => {
        if (!isSampled(spec, predicate)) return sequentialLoad(predicate, tally, spec.slo?.target);
        return judgeSampled(predicate, readings).status === "broken" ? "broken" : "undecided";
      }),
    );
    return status === "broken" || (quick && status === "held");
  };
}
