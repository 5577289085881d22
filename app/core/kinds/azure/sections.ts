import { ofType } from "../../events.ts";
import type { Outcome } from "../../outcome.ts";
import { findings } from "./findings.ts";
import type { Events, Observed } from "./observe.ts";
import { formatGrants } from "./phrases.ts";
import { API_VERSIONS, type AzureSpec } from "./spec.ts";

export type AzureSections = ReturnType<typeof sectionsOf>;

/** The verdict in the words of the chaos-study method. */
function methodVerdict(outcome: Outcome, { windows, scenario_run }: Observed, events: Events): string {
  const stopped = ["run.interrupted", "run.failed", "run.lost"].some((type) =>
    events.some((event) => event.type === type),
  );
  if (scenario_run.collateral.length > 0) return "Critical collateral damage";
  if (outcome === "deviated") {
    return windows.recovery?.predicates.every(({ status }) => status === "held")
      ? "Degraded but recovered"
      : "Steady state breached";
  }
  if (stopped) return "Inconclusive";
  return outcome === "passed" ? "Steady state held" : outcome === "not-exercised" ? "Not exercised" : "Inconclusive";
}

export function sectionsOf(spec: AzureSpec, seen: Observed, events: Events, outcome: Outcome) {
  const { windows, mechanism, exercise, scenario_run, readings } = seen;
  const began = ofType(events, "azure.executing")[0]?.at ?? readings[0]?.to ?? 0;
  const lifted = ofType(events, "azure.lifted")[0]?.data;
  const seconds = (at: number) => Math.round(at - began) / 1e3;
  return {
    study_verdict: methodVerdict(outcome, seen, events),
    findings: findings(spec, seen, events),
    windows,
    mechanism,
    exercise,
    scenario_run,
    /** In seconds from the start of the fault. */
    timeline: {
      fault: lifted ? { from: seconds(lifted.from), to: seconds(lifted.to) } : null,
      signals: Object.keys(spec.signals).map((signal) => {
        const own = readings.filter((reading) => reading.signal === signal);
        // A point on the edge of two windows is read with both.
        const points = own.flatMap(({ points, from, to }) =>
          points.map(([at, value]): [number, number | null] => [seconds(at ?? (from + to) / 2), value]),
        );
        return {
          signal,
          unit: own.find(({ unit }) => unit)?.unit ?? null,
          thresholds: spec.question.steady_state
            .filter((each) => each.signal === signal && !each.unit)
            .map((each) => each.threshold),
          points: [...new Map(points.map((point) => [String(point), point])).values()].sort((a, b) => a[0] - b[0]),
        };
      }),
    },
    azure: {
      workspace: spec.workspace.id,
      scenario: spec.scenario.name,
      action: spec.action.name,
      adapter: spec.adapter,
      scope_hash: spec.scope_hash,
      effective_plan_hash: spec.declared_vs_effective?.effective_plan_hash ?? null,
      api_versions: API_VERSIONS,
      grants: ofType(events, "azure.granted").flatMap(({ data }) => formatGrants(data)),
      calls: ofType(events, "azure.call").map(({ data }) => data),
    },
  };
}
