import type { Status } from "./blocks.ts";
import { countOf, countWithin, type Histogram, mergeHistograms, percentile } from "./histogram.ts";
import { type Predicate, satisfies } from "./predicate.ts";
import { ALPHA, judgeRate } from "./statistics.ts";
import { tidy } from "./units.ts";

/** What became of some requests. Plain JSON. */
export interface Tally {
  /** The time that they cover. */
  duration_ms: number;
  /** Sent and ended. */
  requests: number;
  failures: number;
  /** Failures by cause: `timeout`, a status such as `503`, or a code such as `ECONNRESET`. */
  errors: Record<string, number>;
  /** Of the successes, from when each was due. */
  latency: Histogram;
  failed_latency: Histogram;
  /** How long the generator itself held requests up, for those where that was more than timer noise. */
  lag: Histogram;
  /** Due but never sent, for the generator's own want of time or sockets. Not among `requests`. */
  dropped: number;
}

/** The requests that were due in one slice, usually a second, of one window. */
export interface LoadSample extends Tally {
  window: string;
  /** When the slice began, counted from the start of the load. */
  offset_ms: number;
}

export function mergeTallies(parts: readonly Tally[]): Tally {
  const sum = (key: "duration_ms" | "requests" | "failures" | "dropped") =>
    parts.reduce((total, part) => total + part[key], 0);
  const merge = (key: "latency" | "failed_latency" | "lag") => mergeHistograms(parts.map((part) => part[key]));
  const errors = new Map<string, number>();
  for (const [cause, count] of parts.flatMap((part) => Object.entries(part.errors))) {
    errors.set(cause, (errors.get(cause) ?? 0) + count);
  }
  return {
    duration_ms: sum("duration_ms"),
    requests: sum("requests"),
    failures: sum("failures"),
    errors: Object.fromEntries(errors),
    latency: merge("latency"),
    failed_latency: merge("failed_latency"),
    lag: merge("lag"),
    dropped: sum("dropped"),
  };
}

export const PERCENTILES = { p50: 50, p90: 90, p95: 95, p99: 99 } as const;
export const LOAD_SIGNALS = ["successRate", "errorRate", "p50", "p90", "p95", "p99", "throughput", "burnRate"] as const;
export type LoadSignal = (typeof LOAD_SIGNALS)[number];

export const isLoadSignal = (name: string): name is LoadSignal => (LOAD_SIGNALS as readonly string[]).includes(name);
export const isPercentile = (name: string): name is keyof typeof PERCENTILES => Object.hasOwn(PERCENTILES, name);

/**
 * The built-in signals, null without evidence. Percentiles are of every request that ended, `throughput` is successes
 * a second, and `burnRate` needs the SLO's target, in percent.
 */
export function loadSignals(tally: Tally, sloTarget?: number): Record<LoadSignal, number | null> {
  const { requests, failures, duration_ms } = tally;
  const all = mergeHistograms([tally.latency, tally.failed_latency]);
  const errorRate = requests > 0 ? tidy((100 * failures) / requests) : null;
  const budget = tidy(100 - (sloTarget ?? 100));
  return {
    successRate: errorRate === null ? null : tidy((100 * (requests - failures)) / requests),
    errorRate,
    p50: percentile(all, 50),
    p90: percentile(all, 90),
    p95: percentile(all, 95),
    p99: percentile(all, 99),
    throughput: requests > 0 && duration_ms > 0 ? tidy(((requests - failures) * 1e3) / duration_ms) : null,
    burnRate: errorRate !== null && budget > 0 ? tidy(errorRate / budget) : null,
  };
}

const heldUp = ({ lag }: Tally, ms: number) => countOf(lag) - countWithin(lag, ms).surely;

/** The load was not the one asked for: over 1% was never sent, or over a quarter was held up by 100 ms. */
export function fellBehind(tally: Tally): boolean {
  const due = tally.requests + tally.dropped;
  return tally.dropped > due / 100 || heldUp(tally, 100) > due / 4;
}

/** A predicate restated as "at least `target` of the requests are good". */
export interface RateEvidence {
  /** From 0 to 1. */
  target: number;
  trials: number;
  /** Surely good. Judge "held" on this. */
  good: number;
  /** Good if every doubt (a bucket's edge, the generator's own lag) goes their way. Judge "broken" on this. */
  possiblyGood: number;
}

/** Null for what is no rate: `throughput`, `==`, `!=`, a custom signal, or `burnRate` without an SLO. */
export function rateEvidence(predicate: Predicate, tally: Tally, sloTarget?: number): RateEvidence | null {
  const { signal, operator, threshold } = predicate;
  if (operator === "==" || operator === "!=") return null;
  const { requests: trials, failures } = tally;
  let [percent, surely, possibly] = [0, trials - failures, trials - failures];
  if (isPercentile(signal)) {
    const within = countWithin(tally.latency, threshold);
    // Lag is taken to explain a slow success once it is a quarter of the threshold.
    const excused = Math.min(trials - failures - within.possibly, heldUp(tally, threshold / 4));
    [percent, surely, possibly] = [PERCENTILES[signal], within.surely, within.possibly + excused];
  } else if (signal === "successRate") percent = threshold;
  else if (signal === "errorRate") percent = 100 - threshold;
  else if (signal === "burnRate" && sloTarget !== undefined) percent = 100 - threshold * (100 - sloTarget);
  else return null;

  const timeout = tally.failed_latency.ms.at(-1) ?? 0;
  possibly += Math.min(tally.errors.timeout ?? 0, heldUp(tally, timeout / 4));
  // `successRate < 20`, as in a stop rule, claims that at least 80% fail.
  const claimsHealth = operator.startsWith(signal === "successRate" ? ">" : "<");
  return claimsHealth
    ? { target: tidy(percent / 100), trials, good: surely, possiblyGood: possibly }
    : { target: tidy((100 - percent) / 100), trials, good: trials - possibly, possiblyGood: trials - surely };
}

/** Does a predicate on a built-in signal hold? A stop rule trips on `held`. It does not ask `fellBehind`. */
export function judgeLoad(predicate: Predicate, tally: Tally, sloTarget?: number, alpha = ALPHA): Status {
  const rate = rateEvidence(predicate, tally, sloTarget);
  if (!rate) {
    const value = isLoadSignal(predicate.signal) ? loadSignals(tally, sloTarget)[predicate.signal] : null;
    if (value === null) return "undecided";
    return satisfies(predicate, value) ? "held" : "broken";
  }
  const worst = judgeRate(rate.good, rate.trials, rate.target, alpha);
  if (worst === "held" || rate.possiblyGood === rate.good) return worst;
  return judgeRate(rate.possiblyGood, rate.trials, rate.target, alpha) === "broken" ? "broken" : "undecided";
}
