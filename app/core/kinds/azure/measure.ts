import type { Measure, Report } from "../../kind.ts";
import { formatPredicate } from "../../predicate.ts";
import { plural } from "../../units.ts";
import { targetsOf } from "./legs.ts";
import type { AzureSections } from "./sections.ts";
import { formatValue } from "./series.ts";
import { formatSource } from "./signal.ts";
import { type AzureSpec, legsOf } from "./spec.ts";

const RANK = { low: 1, medium: 2, high: 3, critical: 4 };

/** What two runs must share to be compared, and then each predicate's worst value and the severity of its finding. */
export function measure(spec: AzureSpec, report: Report<AzureSections>) {
  const { steady_state } = spec.question;
  const { baseline, inject, recovery } = spec.windows;
  const basis = {
    scope: spec.scope_hash,
    scenario: spec.scenario.name,
    action: spec.action.name,
    targets: plural(targetsOf(legsOf(spec)).length, "resource"),
    "steady state": steady_state.map(formatPredicate).sort().join(", "),
    sources: Object.entries(spec.signals)
      .flatMap(([name, source]) => (steady_state.some(({ signal }) => signal === name) ? formatSource(source) : []))
      .sort()
      .join(", "),
    windows: [baseline, inject, recovery].map((ms) => `${ms / 1e3}s`).join(", "),
  };
  const measures = steady_state.flatMap((predicate, at): Measure[] => {
    const during = report.windows?.inject?.predicates[at];
    if (!during || during.worst === null || during.status === "undecided") return [];
    const finding = report.findings.find(
      ({ kind, title }) => kind === "predicate" && title.startsWith(`${during.predicate} `),
    );
    const rank = finding ? RANK[finding.severity] : 0;
    const severity: Measure = {
      name: `${during.predicate}: finding`,
      better: "lower",
      value: rank,
      low: rank,
      high: rank,
      text: finding ? `${finding.title} (${finding.severity})` : `${during.predicate} held`,
    };
    if (!/^[<>]/.test(predicate.operator)) return [severity];
    // How far the signal wanders with no fault is its noise.
    const calm = report.windows.baseline?.signals[predicate.signal];
    const seconds =
      predicate.unit && report.timeline.signals.find(({ signal }) => signal === predicate.signal)?.unit === "Seconds";
    const noise = ((calm?.max ?? 0) - (calm?.min ?? 0)) * (seconds ? 1e3 : 1);
    const worst: Measure = {
      name: `${during.predicate}: worst value under the fault`,
      better: predicate.operator.startsWith(">") ? "higher" : "lower",
      value: during.worst,
      low: during.worst - noise,
      high: during.worst + noise,
      text: `${predicate.signal} is ${formatValue(during.worst)} at worst under the fault`,
    };
    return [severity, worst];
  });
  return { basis, measures };
}

/** The method compares studies whose windows each lie within a fifth of the other's. */
export function closeEnough(fact: string, a: string, b: string): boolean {
  const [ours = [], theirs = []] = [a, b].map((windows) => windows.split(", ").map(Number.parseFloat));
  const near = (x: number, y = Number.NaN) => 5 * Math.abs(x - y) <= Math.max(x, y);
  return fact === "windows" && ours.every((seconds, at) => near(seconds, theirs[at]));
}
