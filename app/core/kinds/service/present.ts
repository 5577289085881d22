import type { Block, Check } from "../../blocks.ts";
import type { Report } from "../../kind.ts";
import { formatDuration, formatNumber } from "../../units.ts";
import { timeCharts } from "./charts.ts";
import type { Sections } from "./sections.ts";
import { together } from "./sequential.ts";
import { matrixBlocks, or, rate, repetitionTable, searchBlocks } from "./tables.ts";
import { recoveredIn } from "./verdict.ts";

const WINDOWS = ["baseline", "inject", "recovery"] as const;

function windowTable({ windows }: Sections): Block[] {
  const rows = WINDOWS.filter((name) => windows[name].requests !== null).map((name) => {
    const { requests, signals, predicates } = windows[name];
    const latencies = [signals.p50, signals.p95, signals.p99].map((ms) => or(ms, formatDuration));
    return {
      cells: [name, or(requests), or(signals.successRate, rate), ...latencies],
      status: together(predicates.map(({ status }) => status)),
    };
  });
  return rows.length > 0
    ? [{ type: "table", title: "Windows", columns: ["Window", "Requests", "Success", "p50", "p95", "p99"], rows }]
    : [];
}

function steadyState({ windows }: Sections, names: readonly (typeof WINDOWS)[number][]): Block[] {
  const items = names
    .filter((name) => windows[name].status !== null || windows[name].requests !== null)
    .flatMap((name) =>
      windows[name].predicates.map(({ predicate, status, detail, interval }) => ({
        name: `${name}: ${predicate}`,
        status,
        detail,
        interval,
      })),
    );
  return items.length > 0 ? [{ type: "checks", title: "Steady state", items }] : [];
}

function exposure({ faults }: Sections): Block[] {
  const items = faults.map(
    ({ description, exercised, detail }): Check => ({
      name: description,
      status: exercised ? "held" : "undecided",
      detail,
    }),
  );
  return faults.some(({ hits }) => hits !== null)
    ? [{ type: "checks", title: "Proof that the faults landed", items }]
    : [];
}

function checks(report: Sections): Block[] {
  const ran = report.checks.filter(({ passed }) => passed !== null);
  const items = ran.map(
    ({ name, passed, exit_code }): Check => ({
      name,
      status: passed ? "held" : "broken",
      detail: exit_code === null ? "it did not finish" : `it exited with ${exit_code}`,
    }),
  );
  const logs = ran
    .filter(({ passed, output }) => !passed && output)
    .map(({ name, output }): Block => ({ type: "log", title: `Output of "${name}"`, text: output }));
  return ran.length > 0 ? [{ type: "checks", title: "Checks", items }, ...logs] : [];
}

function budget({ error_budget }: Sections): Block[] {
  if (!error_budget) return [];
  const { target, window_ms, burn_rate, spent_percent, exhausted_in_ms } = error_budget;
  const span = (ms: number) => (ms >= 2 * 864e5 ? `${formatNumber(ms / 864e5, 1)} days` : formatDuration(ms));
  const rows: [string, string][] = [
    ["Objective", `${target}% over ${span(window_ms)}`],
    ["Burn rate under the fault", formatNumber(burn_rate)],
    ["Spent by a fault this long", `${Number(spent_percent.toPrecision(2))}%`],
    ["All spent after", exhausted_in_ms === null ? "never" : span(exhausted_in_ms)],
  ];
  return [{ type: "facts", title: "Error budget", rows }];
}

export function present(report: Report<Sections>): Block[] {
  // A refusal before the run has none of the kind's sections.
  if (!report.windows) return [];
  const { search, matrix, hypothesis, recovery_ms } = report;
  const facts: [string, string][] = hypothesis ? [["Hypothesis", hypothesis]] : [];
  if (recovery_ms !== null && !search && !matrix) facts.push(["Recovered", recoveredIn(recovery_ms)]);
  const head: Block[] = facts.length > 0 ? [{ type: "facts", title: "Study", detail: true, rows: facts }] : [];
  const baseline = steadyState(report, ["baseline"]).map((block) => ({
    ...block,
    detail: report.windows.baseline.status === "held",
  }));
  if (search) return [...head, ...searchBlocks(report, search), ...baseline, ...checks(report), ...timeCharts(report)];
  if (matrix) return [...head, ...matrixBlocks(matrix), ...baseline, ...timeCharts(report)];
  return [
    ...head,
    ...windowTable(report),
    ...timeCharts(report),
    ...steadyState(report, WINDOWS),
    ...exposure(report),
    ...checks(report),
    ...repetitionTable(report),
    ...budget(report),
  ];
}
