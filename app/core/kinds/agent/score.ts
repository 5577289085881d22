import { ALPHA, rateBounds } from "../../statistics.ts";
import { tidy } from "../../units.ts";

export interface Interval {
  low: number;
  high: number;
}

export interface Rate {
  evaluated: number;
  passes: number;
  /** Null, as is the interval, when nothing was evaluated. */
  pass_rate: number | null;
  /** Two-sided, 95%, Clopper-Pearson. */
  interval: Interval | null;
}

export function rateOf(results: readonly (boolean | null | undefined)[]): Rate {
  const evaluated = results.filter((result) => typeof result === "boolean").length;
  const passes = results.filter(Boolean).length;
  if (evaluated === 0) return { evaluated, passes, pass_rate: null, interval: null };
  const { low, high } = rateBounds(passes, evaluated, ALPHA / 2);
  return { evaluated, passes, pass_rate: passes / evaluated, interval: { low: tidy(low), high: tidy(high) } };
}

/** The chance that k tries all pass, C(passes, k) / C(evaluated, k), for each k. */
export function passK({ evaluated, passes, interval }: Rate): { k: number; value: number; interval: Interval }[] {
  if (!interval) return [];
  let value = 1;
  return Array.from({ length: evaluated }, (_, drawn) => {
    value *= Math.max(0, passes - drawn) / (evaluated - drawn);
    const k = drawn + 1;
    return { k, value: tidy(value), interval: { low: tidy(interval.low ** k), high: tidy(interval.high ** k) } };
  });
}

/** The weighted mean of the evaluated probes, from 0 to 100, and of their bounds. No data gives no score. */
export function scoreOf(probes: readonly (Rate & { weight: number })[]): { score: number; interval: Interval } | null {
  const counted = probes.filter((probe) => probe.evaluated > 0);
  const total = counted.reduce((sum, probe) => sum + probe.weight, 0);
  if (total === 0) return null;
  const mean = (of: (probe: Rate) => number | null | undefined) =>
    Math.round((1000 * counted.reduce((sum, probe) => sum + probe.weight * (of(probe) ?? 0), 0)) / total) / 10;
  return {
    score: mean((probe) => probe.pass_rate),
    interval: { low: mean((probe) => probe.interval?.low), high: mean((probe) => probe.interval?.high) },
  };
}
