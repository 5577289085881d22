import { canonical } from "../../hash.ts";
import type { Measure, Report } from "../../kind.ts";
import { formatPredicate } from "../../predicate.ts";
import { rateBounds } from "../../statistics.ts";
import { formatDuration } from "../../units.ts";
import { explainFault, liftsAt } from "./faults.ts";
import { formatAmount, subjectOf } from "./parameters.ts";
import { percent } from "./predicates.ts";
import type { Sections } from "./sections.ts";
import { ownLoad, type Search, type Spec } from "./spec.ts";
import type { TimelineRow } from "./timeline.ts";
import { listed, recoveredIn } from "./verdict.ts";

/** Strict, since a comparison looks at several figures and a false alarm blocks a merge. */
const ALPHA = 0.001;
/** Two runs differ by more than their samples say: another machine, another neighbour, another garbage collection. */
const LATENCY_DRIFT = { share: 0.15, ms: 10 };
const RECOVERY_DRIFT = { share: 0.25, ms: 500 };

const valuesOf = (rows: TimelineRow[], key: "successRate" | "p95") => rows.flatMap((row) => row[key] ?? []);

/** Failures come in bursts, so the spread between seconds widens what independent requests would give. */
function successRate(name: string, when: string, requests: number, failures: number, rows: TimelineRow[]): Measure {
  const value = (100 * (requests - failures)) / requests;
  const { low, high } = rateBounds(requests - failures, requests, ALPHA);
  const seconds = valuesOf(rows, "successRate");
  const variance = seconds.reduce((sum, each) => sum + (each - value) ** 2, 0) / Math.max(1, seconds.length - 1);
  const noise = 2 * Math.sqrt(variance / Math.max(1, seconds.length));
  const text = `serves ${percent(value / 100)} of requests ${when}`;
  return {
    name,
    better: "higher",
    value,
    low: Math.min(100 * low, value - noise),
    high: Math.max(100 * high, value + noise),
    text,
  };
}

/** A stall only ever adds, so the low end is the median second's. */
function latency(name: string, when: string, value: number, rows: TimelineRow[]): Measure {
  const seconds = valuesOf(rows, "p95").sort((a, b) => a - b);
  const typical = Math.min(value, seconds[Math.floor((seconds.length - 1) / 2)] ?? value);
  const { share, ms } = LATENCY_DRIFT;
  const [low, high] = [Math.max(0, typical * (1 - share) - ms), value * (1 + share) + ms];
  return { name, better: "lower", value, low, high, text: `has a p95 of ${formatDuration(value)} ${when}` };
}

/** A yes or a no. Unknown overlaps both. */
function flag(name: string, holds: boolean | null, words: [yes: string, no: string]): Measure {
  const value = holds === null ? 0.5 : Number(holds);
  const [low, high] = holds === null ? [0, 1] : [value, value];
  return {
    name,
    better: "higher",
    value,
    low,
    high,
    text: holds === null ? `is undecided on ${name}` : words[holds ? 0 : 1],
  };
}

function plainMeasures({ windows, timeline, faults, checks, recovery_ms }: Sections): Measure[] {
  const under = `under ${listed(faults.map(({ description }) => description))}`;
  const known = (status: string | null) => (status === "held" ? true : status === "broken" ? false : null);
  const figures = (["inject", "baseline"] as const).flatMap((window) => {
    const { requests, failures, signals, fell_behind, status } = windows[window];
    if (!requests || fell_behind || status === null) return [];
    const rows = timeline.filter((row) => row.window === window);
    const [suffix, when] = window === "inject" ? ["under the fault", under] : ["in the baseline", "without a fault"];
    return [
      successRate(`success rate ${suffix}`, when, requests, failures ?? 0, rows),
      latency(`p95 ${suffix}`, when, signals.p95 ?? 0, rows),
    ];
  });
  const noise = RECOVERY_DRIFT.ms + RECOVERY_DRIFT.share * (recovery_ms ?? 0);
  const recovery = (ms: number): Measure => {
    const text = `recovers ${recoveredIn(ms)}`;
    return { name: "recovery time", better: "lower", value: ms, low: Math.max(0, ms - noise), high: ms + noise, text };
  };
  return [
    ...figures,
    flag("the steady state under the fault", known(windows.inject.status), [`holds ${under}`, `breaks ${under}`]),
    flag("recovery", known(windows.recovery.status), ["recovers", "does not recover"]),
    ...(recovery_ms === null ? [] : [recovery(recovery_ms)]),
    ...checks.map(({ name, passed }) => flag(`the check "${name}"`, passed, [`passes "${name}"`, `fails "${name}"`])),
  ];
}

function breakingPoint(spec: Spec, { unit, from, to, precision }: Search, { breaking_point }: Sections): Measure[] {
  const { holds_at = null, breaks_at = null } = breaking_point ?? {};
  const value = holds_at ?? breaks_at;
  if (value === null) return [];
  const [low, high] = from < to ? [holds_at, breaks_at] : [breaks_at, holds_at];
  // Neighbouring ranges touch, and an edge moves a little from run to run.
  const slack = 1 + Math.max(precision, 0.1) / 2;
  return [
    {
      name: "breaking point",
      better: from < to ? "higher" : "lower",
      value,
      low: low && low / slack,
      high: high && high * slack,
      text: `${holds_at === null ? "breaks at" : "survives"} ${formatAmount(unit, value)} of ${subjectOf(spec)}`,
    },
  ];
}

export function measure(spec: Spec, report: Report<Sections>): { basis: Record<string, string>; measures: Measure[] } {
  const { search, explore, faults, windows } = spec;
  const load = ownLoad(spec);
  const timed = faults.map(
    (fault) =>
      `${explainFault(fault)}, from ${formatDuration(fault.at)} to ${formatDuration(liftsAt(fault, windows.inject))}`,
  );
  const mix = load?.requests.map(({ method, url, weight }) => `${weight} × ${method} ${url}`).join(", ");
  const basis = {
    mode: search ? "search" : explore ? "explore" : "study",
    load: load ? `${load.rate} a second, timeout ${formatDuration(load.timeout)}: ${mix}` : canonical(spec.load),
    "steady state": spec.steady_state.map(formatPredicate).sort().join(", "),
    // Rows of an exploration are matched by name, so a new proxy does not spoil the comparison.
    faults: explore
      ? "standard"
      : search
        ? [subjectOf(spec), ...timed.toSpliced(search.fault, 1)].join("; ")
        : timed.join("; "),
  };
  const rows = report.matrix?.map(({ description, outcome }) =>
    flag(description, outcome === "passed" ? true : outcome === "deviated" ? false : null, [
      `survives ${description}`,
      `deviates under ${description}`,
    ]),
  );
  return { basis, measures: rows ?? (search ? breakingPoint(spec, search, report) : plainMeasures(report)) };
}
