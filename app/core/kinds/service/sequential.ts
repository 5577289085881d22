import type { Status } from "../../blocks.ts";
import { fellBehind, judgeLoad, type RateEvidence, rateEvidence, type Tally } from "../../load.ts";
import type { Predicate } from "../../predicate.ts";
import { ALPHA } from "../../statistics.ts";

/** A real break is blatant, so it costs almost nothing to be this strict about calling one. */
const BROKEN_ALPHA = 0.001;
/** A target of 100% cannot be proven, so it is taken as held after as many clean requests as 99% needs. */
const CLEAN_RUN = 299;
/** Throughput over less time than this is mostly rounding. */
const THROUGHPUT_MS = 1000;

/** The likelihood of `bad` in `trials` under a mixture of failure rates, against the rate `allowed`. */
function likelihoodRatio(bad: number, trials: number, allowed: number, mixture: [rate: number, weight: number][]) {
  const ratio = (rate: number) =>
    Math.exp(bad * Math.log(rate / allowed) + (trials - bad) * Math.log((1 - rate) / (1 - allowed)));
  return mixture.reduce((sum, [rate, weight]) => sum + weight * ratio(rate), 0);
}

/**
 * A test that may be looked at after every request. While a claim is false its likelihood ratio is a supermartingale,
 * so by Ville's inequality it ever reaches 1 / alpha with a chance of at most alpha.
 */
export function sequentialRate({ target, trials, good, possiblyGood }: RateEvidence): Status {
  if (target >= 1)
    return possiblyGood < trials ? "broken" : good === trials && trials >= CLEAN_RUN ? "held" : "undecided";
  const allowed = 1 - target;
  const better: [number, number][] = [
    [allowed / 20, 0.7],
    [allowed / 2, 0.3],
  ];
  const worse = [0.02, 0.1, 0.5, 0.95].map((share): [number, number] => [allowed + share * target, 0.25]);
  if (likelihoodRatio(trials - good, trials, allowed, better) >= 1 / ALPHA) return "held";
  return likelihoodRatio(trials - possiblyGood, trials, allowed, worse) >= 1 / BROKEN_ALPHA ? "broken" : "undecided";
}

/** As `judgeLoad`, for a window that may be cut short on the answer. */
export function sequentialLoad(predicate: Predicate, tally: Tally, sloTarget?: number): Status {
  if (fellBehind(tally)) return "undecided";
  const rate = rateEvidence(predicate, tally, sloTarget);
  if (rate) return sequentialRate(rate);
  return tally.duration_ms >= THROUGHPUT_MS ? judgeLoad(predicate, tally, sloTarget) : "undecided";
}

/** Broken if any is, held if all are. */
export function together(statuses: readonly Status[]): Status {
  if (statuses.includes("broken")) return "broken";
  return statuses.includes("undecided") ? "undecided" : "held";
}
