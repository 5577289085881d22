import type { Status } from "../../blocks.ts";
import type { Search } from "./spec.ts";
import { landed, type Trial } from "./trial.ts";

/** What one trial showed about one value. `early` means that it was cut short. */
export interface Probe {
  value: number;
  status: Status;
  early: boolean;
}

interface Point {
  value: number;
  status: Status;
  confirmed: boolean;
  /** It broke, and also held for a whole window. */
  wavered?: true;
}

/** Where to look for a first break, as shares of the way from mild to harsh. Some systems break only in the middle. */
const SURVEY = [0, 1 / 2, 3 / 4, 1, 1 / 4, 1 / 8, 3 / 8, 5 / 8, 7 / 8];

/** A machine that spoils more trials than this will spoil their repeats too. */
const MOST_SPOILT = 3;

export function probeOf(trial: Trial): Probe {
  const { inject, recovered, value, early } = trial;
  const status = recovered === "broken" ? "broken" : (inject.status ?? "undecided");
  return { value: value ?? 0, status: landed(trial) ? status : "undecided", early };
}

/**
 * Trials whose fault met nothing are tried again on fresh services, and only the second attempt counts.
 * A spoilt one that recovered says nothing of its value, and leaving it out has the search try that again.
 */
export function probesOf(trials: readonly Trial[]): Probe[] {
  const superseded = (trial: Trial, next?: Trial) => !landed(trial) && next?.value === trial.value;
  const spoilt = trials.filter((trial) => trial.spoilt && trial.recovered !== "broken").slice(0, MOST_SPOILT);
  return trials
    .filter((trial, index) => trial.finished && !spoilt.includes(trial) && !superseded(trial, trials[index + 1]))
    .map(probeOf);
}

/** The ratio of the larger to the smaller. */
export const spread = (a: number, b: number): number => Math.max(a / b, b / a);

/** A bound for the plan's worst case: room to bisect thrice over, to survey and to confirm. */
export function maxTrials({ from, to, precision }: Search): number {
  const halvings = Math.ceil(Math.log2(Math.max(2, Math.log(spread(from, to)) / Math.log1p(precision))));
  return 3 * halvings + SURVEY.length + 6;
}

/** Mildest first. A hold is confirmed by a whole window, and a break by happening twice. */
function pointsOf({ from }: Search, probes: readonly Probe[]): Point[] {
  const values = [...new Set(probes.map(({ value }) => value))].sort((a, b) => spread(from, a) - spread(from, b));
  return values.map((value) => {
    const own = probes.filter((probe) => probe.value === value);
    const breaks = own.filter(({ status }) => status === "broken").length;
    const whole = own.some(({ status, early }) => status === "held" && !early);
    if (breaks > 0 && whole) return { value, status: "undecided", confirmed: true, wavered: true };
    const status = own.at(-1)?.status ?? "undecided";
    return { value, status, confirmed: { held: whole, broken: breaks > 1, undecided: true }[status] };
  });
}

export function edgesOf(search: Search, probes: readonly Probe[]) {
  const points = pointsOf(search, probes);
  const at = points.findIndex(({ status }) => status === "broken");
  const before = at < 0 ? points : points.slice(0, at);
  const last = before.findLastIndex(({ status }) => status === "held");
  return {
    points,
    holds: before[last],
    breaks: points[at],
    /** The undecided values between the two. */
    unclear: before.slice(last + 1).map(({ value }) => value),
    /** A harsher value that held although a milder one broke. */
    reprieve: at < 0 ? undefined : points.slice(at).find(({ status }) => status === "held"),
  };
}

export function between(search: Search, a: number, b: number, share = 1 / 2): number {
  if (share === 0 || share === 1) return share === 0 ? a : b;
  const value = a * (b / a) ** share;
  return search.whole ? Math.round(value) : Number(value.toPrecision(search.precision < 0.05 ? 4 : 3));
}

/** Values that would narrow the range from `holds` to `breaks`, best first. */
function narrowing(search: Search, holds: number, breaks: number, unclear: number[]): number[] {
  const step = 1 + search.precision;
  if (spread(holds, breaks) <= step) return [];
  const [first, last] = [unclear[0], unclear.at(-1)];
  if (first === undefined || last === undefined) return [between(search, holds, breaks)];
  // A value on the very edge is undecided. Those a little to either side still give a range within the precision.
  const reach = unclear.length === 1 ? step ** 0.45 : step;
  const gaps = [[first, holds] as const, [last, breaks] as const].filter(([a, b]) => spread(a, b) > reach * 1.01);
  const share = (a: number, b: number) => (unclear.length === 1 ? Math.log(reach) / Math.log(spread(a, b)) : 1 / 2);
  return gaps.map(([a, b]) => between(search, a, b, share(a, b)));
}

/** The next trial of a search, or null when it is done. */
export function nextTrial(search: Search, probes: readonly Probe[]): { value: number; quick: boolean } | null {
  const { from, to, must_hold } = search;
  const { points, holds, breaks, unclear, reprieve } = edgesOf(search, probes);
  const untried = (value: number) => !points.some((point) => point.value === value);
  // Once a whole window overturns a short one, this system fails slowly, and short trials say nothing about it.
  const misled = probes.some(
    ({ value, status, early }) =>
      status === "held" && early && probes.some((other) => other.value === value && other.status === "broken"),
  );

  if (must_hold !== null && untried(must_hold)) return { value: must_hold, quick: false };
  const candidates = !breaks
    ? SURVEY.map((share) => between(search, from, to, share))
    : holds
      ? narrowing(search, holds.value, breaks.value, unclear)
      : [from, ...unclear.slice(-1).flatMap((value) => narrowing(search, value, breaks.value, []))];
  const value = candidates.find(untried);
  if (value !== undefined) return { value, quick: !misled };

  const required = points.find((point) => point.value === must_hold);
  const unconfirmed = [breaks, holds, required, reprieve].find((point) => point && !point.confirmed);
  if (unconfirmed) return { value: unconfirmed.value, quick: false };
  // The harsh end comes last, since it is the likeliest to do lasting harm. It shows whether worse is always worse.
  return untried(to) ? { value: to, quick: !misled } : null;
}
