import type { Block, Check } from "../../blocks.ts";
import type { EventOf } from "../../events.ts";
import type { Report } from "../../kind.ts";
import { formatDuration, plural } from "../../units.ts";
import type { AzureEvents } from "./events.ts";
import { formatExposure } from "./exposure.ts";
import type { AzureSections } from "./sections.ts";
import { formatValue, summarise } from "./series.ts";

export function present(report: Report<AzureSections>): Block[] {
  const { azure, scenario_run: run, mechanism, timeline } = report;
  if (!azure) return [];
  const windows = Object.entries(report.windows).flatMap(([name, window]) => (window ? { name, ...window } : []));
  const checks: Check[] = windows.flatMap(({ name, predicates }) =>
    predicates.map(({ predicate, status, detail }) => ({ name: `${name}: ${predicate}`, status, detail })),
  );
  if (mechanism && report.windows.inject) {
    checks.push({
      name: `the fault landed: ${mechanism.probe}`,
      status: mechanism.proven ? "held" : "undecided",
      detail: mechanism.detail,
    });
  }
  const table = (title: string, columns: string[], rows: string[][], detail = true): Block[] =>
    rows.length > 0 ? [{ type: "table", title, detail, columns, rows: rows.map((cells) => ({ cells })) }] : [];
  const facts = (title: string, rows: [string, string | null][], detail: boolean): Block => ({
    type: "facts",
    title,
    detail,
    rows: rows.flatMap(([label, value]): [string, string][] => (value ? [[label, value]] : [])),
  });

  return [
    facts(
      "What was tested",
      [
        ["Scenario", `${azure.scenario} (${azure.action})`],
        ["Mechanism", mechanism?.description ?? null],
        ["Exposure", formatExposure(report.exercise)],
        [
          "Azure's run",
          run.executed ? `${run.run_id ?? "never identified"}: ${run.status ?? "status unknown"}` : "not started",
        ],
        ["Study verdict", run.executed ? report.study_verdict : null],
      ],
      false,
    ),
    ...(checks.length > 0 ? [{ type: "checks" as const, title: "Steady state and mechanism", items: checks }] : []),
    ...table(
      "Findings",
      ["Severity", "Finding", "Observed", "Next"],
      report.findings.map((each) => [each.severity, each.title, each.observation, each.remediation]),
      false,
    ),
    ...timeline.signals
      .filter(({ points }) => points.length > 0)
      .map(
        ({ signal, unit, points, thresholds }): Block => ({
          type: "chart",
          title: signal,
          detail: true,
          x: { label: "seconds from the start of the fault" },
          y: { label: unit ?? signal },
          series: [{ name: signal, points }],
          shaded: timeline.fault ? [{ ...timeline.fault, label: "fault" }] : [],
          thresholds: thresholds.map((y) => ({ y, label: `steady state: ${y}` })),
        }),
      ),
    ...table(
      "Signals",
      ["Signal", "Window", "Points", "Gaps", "Min", "Mean", "Max"],
      windows.flatMap(({ name, signals }) =>
        Object.entries(signals).map(([signal, { count, gaps, min, mean, max }]) => [
          signal,
          name,
          `${count}`,
          `${gaps}`,
          ...[min, mean, max].map(formatValue),
        ]),
      ),
    ),
    ...table(
      "Legs",
      ["Leg", "Fault", "State", "Touched"],
      run.legs.map((leg) => [leg.name, leg.fault ?? "", leg.state ?? "not reported", `${leg.hits} of ${leg.targets}`]),
    ),
    ...table(
      "Changes asked of Azure",
      ["Request", "Path", "Status"],
      azure.calls.map((call) => [`${call.method} ${call.kind}`, call.path, `${call.status ?? "no answer"}`]),
    ),
    facts(
      "Appendix",
      [
        ["Workspace", azure.workspace],
        ["Adapter", azure.adapter],
        ["Roles granted", azure.grants.join("; ")],
        ["Scope hash", azure.scope_hash],
        ["Effective plan hash", azure.effective_plan_hash],
        [
          "API versions",
          Object.entries(azure.api_versions)
            .map(([api, version]) => `${api} ${version}`)
            .join(", "),
        ],
      ],
      true,
    ),
  ];
}

export function narrate(event: EventOf<AzureEvents>): { text: string; transient?: boolean } | null {
  switch (event.type) {
    case "azure.granted":
      return { text: `Granted ${plural(event.data.roles.length, "role")} until the run ends` };
    case "azure.validated":
      return { text: `Azure validated ${event.data.configuration}` };
    case "azure.reading": {
      const { count, caveat } = summarise(event.data);
      if (event.data.window === "allowance" || event.data.window === "lead-in") return null;
      return {
        text: `${event.data.window}: ${event.data.signal} ${caveat ? `not measured: ${caveat}` : `has ${plural(count, "point")}`}`,
      };
    }
    case "azure.started":
      return { text: `Azure started run ${event.data.run_id}` };
    case "azure.status":
      return { text: `Azure's run: ${event.data.status}` };
    case "azure.watched":
      return { text: `Stop rule ${event.data.rule}: now ${formatValue(event.data.value)}`, transient: true };
    case "azure.waiting":
      return { text: `Waiting up to ${formatDuration(event.data.ms)} ${event.data.reason}` };
    default:
      return null;
  }
}
