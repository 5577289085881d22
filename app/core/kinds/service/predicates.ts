import type { Check, Status } from "../../blocks.ts";
import {
  fellBehind,
  isPercentile,
  judgeLoad,
  type LoadSignal,
  loadSignals,
  rateEvidence,
  type Tally,
} from "../../load.ts";
import { formatPredicate, type Predicate, satisfies } from "../../predicate.ts";
import { judgeRate, rateBounds } from "../../statistics.ts";
import { formatDuration, formatNumber, plural } from "../../units.ts";
import type { Reading } from "./events.ts";
import { sequentialLoad } from "./sequential.ts";

export interface PredicateResult {
  predicate: string;
  status: Status;
  /** The signal's value: over the window for a built-in one, at its worst sample for another. */
  value: number | null;
  /** What was seen, as a clause with its numbers. */
  detail: string;
  /** For a rate, the share of good requests in percent, with its one-sided 95% bounds. */
  interval?: Check["interval"];
  /** When undecided: about how many requests would decide it, if the rate stays as it was. */
  requests_needed?: number;
}

/** Rounds towards zero, so that a near miss never reads as 100%. */
export const percent = (share: number): string => `${Math.floor(share * 1e4 + 1e-7) / 100}%`;

function requestsNeeded(share: number, trials: number, target: number): number | undefined {
  for (let count = trials; count < 1e8; count = Math.ceil(count * 1.1)) {
    if (judgeRate(Math.round(share * count), count, target) !== "undecided") return count;
  }
  return undefined;
}

function causes({ errors }: Tally): string {
  const common = Object.entries(errors).sort((a, b) => b[1] - a[1]);
  const named = common.slice(0, 3).map(([cause, count]) => `${count} × ${/^\d/.test(cause) ? "HTTP " : ""}${cause}`);
  return named.length > 0 ? ` (${named.join(", ")})` : "";
}

function seen({ signal, threshold }: Predicate, tally: Tally, value: number, good: number): string {
  const share = `${percent(good / tally.requests)} of ${plural(tally.requests, "request")} succeeded`;
  if (isPercentile(signal)) return `${share} within ${formatDuration(threshold)} (${signal} ${formatDuration(value)})`;
  if (signal === "throughput") return `${formatNumber(value, 1)} requests a second succeeded`;
  return `${share}${causes(tally)}${signal === "burnRate" ? `, a burn rate of ${formatNumber(value)}` : ""}`;
}

/** A predicate on a built-in signal. `early` judges a window that was cut short on what it showed. */
export function judgeBuiltIn(
  predicate: Predicate,
  tally: Tally,
  slo: number | undefined,
  early: boolean,
): PredicateResult {
  const value = loadSignals(tally, slo)[predicate.signal as LoadSignal];
  const undecided = { predicate: formatPredicate(predicate), status: "undecided" as const, value };
  if (fellBehind(tally)) {
    const how = tally.dropped > 0 ? `left ${plural(tally.dropped, "request")} unsent` : "sent its requests late";
    const detail = `the load generator fell behind, and ${how} (lower load.rate, or use a quieter machine)`;
    return { ...undecided, detail };
  }
  if (value === null) return { ...undecided, detail: "no request ended" };
  const status = (early ? sequentialLoad : judgeLoad)(predicate, tally, slo);
  const rate = rateEvidence(predicate, tally, slo);
  const result = { ...undecided, status, detail: seen(predicate, tally, value, rate?.good ?? 0) };
  if (!rate) return result;

  const { good, trials, target } = rate;
  const { low, high } = rateBounds(good, trials);
  const interval = {
    value: (100 * good) / trials,
    low: 100 * low,
    high: 100 * high,
    threshold: 100 * target,
    unit: "%",
  };
  if (status !== "undecided") return { ...result, interval };
  return { ...result, interval, requests_needed: requestsNeeded(good / trials, trials, target) };
}

/** A predicate on a sampled signal must hold at every sample, and an unreadable sample is no evidence that it did. */
export function judgeSampled(predicate: Predicate, all: readonly Reading[]): PredicateResult {
  const { signal, operator } = predicate;
  const readings = all.filter((reading) => reading.signal === signal);
  const values = readings.flatMap(({ value }) => value ?? []);
  const misses = values.filter((value) => !satisfies(predicate, value));
  const worst = operator.startsWith(">") ? Math.min : Math.max;
  const value = values.length > 0 ? (misses.length > 0 ? misses : values).reduce((a, b) => worst(a, b)) : null;
  const of = `of ${plural(readings.length, "sample")}`;
  const result = (status: Status, detail: string) => ({ predicate: formatPredicate(predicate), status, value, detail });

  if (value !== null && misses.length > 0) {
    return result("broken", `${signal} reached ${formatNumber(value, 4)}, and missed in ${misses.length} ${of}`);
  }
  const unread = readings.filter((reading) => reading.value === null);
  if (unread.length > 0) {
    return result("undecided", `${signal} could not be read in ${unread.length} ${of} (${unread.at(-1)?.error})`);
  }
  if (value === null) return result("undecided", `${signal} was never sampled`);
  return result("held", `${signal} was ${formatNumber(value, 4)} at the worst ${of}`);
}
