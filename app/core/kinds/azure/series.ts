import type { Status } from "../../blocks.ts";
import { formatPredicate, type Predicate, satisfies } from "../../predicate.ts";
import { plural, tidy } from "../../units.ts";
import type { Reading } from "./events.ts";
import { same } from "./resource-id.ts";

export interface Summary {
  count: number;
  /** Steps of the period that have no value. */
  gaps: number;
  first: number | null;
  last: number | null;
  min: number | null;
  max: number | null;
  mean: number | null;
  /** Why there is no value at all. */
  caveat: string | null;
}

export const valuesOf = (reading: Reading | undefined): number[] =>
  reading?.points.flatMap(([, value]) => value ?? []) ?? [];

/** Sources mark a gap with an empty point or leave it out, so the steps are counted. */
function gapsIn({ points, step_ms: step, from, to, clipped }: Reading): number {
  const anchor = points[0]?.[0];
  if (!step || typeof anchor !== "number") return points.filter(([, value]) => value === null).length;
  const [start, end] = [(from - anchor) / step, (to - anchor) / step];
  const [first, past] = clipped ? [Math.ceil(start), Math.floor(end)] : [Math.floor(start), Math.ceil(end)];
  const whole = new Map<number, boolean>();
  for (const [at, value] of points) {
    const slot = Math.round(((at ?? anchor) - anchor) / step);
    if (slot >= first && slot < past) whole.set(slot, value !== null && whole.get(slot) !== false);
  }
  return Math.max(0, past - first) - [...whole.values()].filter(Boolean).length;
}

export function summarise(reading: Reading | undefined): Summary {
  const values = valuesOf(reading);
  const over = (pick: (a: number, b: number) => number) =>
    values.length > 0 ? values.reduce((a, b) => pick(a, b)) : null;
  const sum = over((a, b) => a + b);
  return {
    count: values.length,
    gaps: reading ? gapsIn(reading) : 0,
    first: values[0] ?? null,
    last: values.at(-1) ?? null,
    min: over(Math.min),
    max: over(Math.max),
    mean: sum === null ? null : tidy(sum / values.length),
    caveat: values.length > 0 ? null : reading ? (reading.error ?? "the source returned no data") : "it was not read",
  };
}

/** A threshold written as a duration is in milliseconds, and a metric has a unit of its own. */
export function inUnitOf({ unit }: Predicate, reading: Reading | undefined): Reading | undefined {
  if (!unit || !reading?.unit || same(reading.unit, "MilliSeconds")) return reading;
  if (!same(reading.unit, "Seconds")) {
    return {
      ...reading,
      points: [],
      error: `the metric's unit is ${reading.unit}, so write the threshold as a plain number`,
    };
  }
  return { ...reading, points: reading.points.map(([at, value]) => [at, value === null ? null : tidy(value * 1e3)]) };
}

export const formatValue = (value: number | null): string =>
  value === null ? "not measured" : String(Number(value.toPrecision(8)));

export interface Checked {
  predicate: string;
  signal: string;
  status: Status;
  measured: number;
  gaps: number;
  breaches: number;
  /** The value nearest to breaking it, or furthest beyond. */
  worst: number | null;
  detail: string;
}

/** Judges every point. One that misses breaks it; otherwise a gap leaves it undecided, unless `gapsAllowed`. */
export function check(predicate: Predicate, raw: Reading | undefined, gapsAllowed = false): Checked {
  const reading = inUnitOf(predicate, raw);
  const { count, gaps, min, max, last, caveat } = summarise(reading);
  const missed = valuesOf(reading).filter((value) => !satisfies(predicate, value));
  const worst = { ">": min, "<": max }[predicate.operator.charAt(0)] ?? missed[0] ?? last;
  const lacking = gaps > 0 ? `, and ${gaps} more not measured` : "";
  const found = missed.length > 0 ? `missed at ${missed.length} of` : "held at";
  return {
    predicate: formatPredicate(predicate),
    signal: predicate.signal,
    status: missed.length > 0 ? "broken" : count === 0 || (gaps > 0 && !gapsAllowed) ? "undecided" : "held",
    measured: count,
    gaps,
    breaches: missed.length,
    worst,
    detail: caveat
      ? `not measured: ${caveat}`
      : `${found} ${plural(count, "point")} (worst ${formatValue(worst)})${lacking}`,
  };
}

/** What a stop rule sees: the first point since the fault began that breaches it, or else the latest. */
export function watchRule(rule: Predicate, raw: Reading | undefined, since: number) {
  const reading = inUnitOf(rule, raw);
  const { last, caveat } = summarise(reading);
  const recent = reading?.points.flatMap(([at, value]) =>
    at === null || at + (reading.step_ms ?? 0) > since ? (value ?? []) : [],
  );
  const value = recent?.find((each) => satisfies(rule, each)) ?? last;
  return { value, tripped: value !== null && satisfies(rule, value), error: caveat };
}
