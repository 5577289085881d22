import type { Block, Status } from "../../blocks.ts";
import type { Outcome } from "../../outcome.ts";
import { formatDuration } from "../../units.ts";
import { lastAtEachValue, searchCharts } from "./charts.ts";
import { formatAmount } from "./parameters.ts";
import { percent } from "./predicates.ts";
import type { Figures, MatrixRow, SearchReport, Sections } from "./sections.ts";
import { recoveredIn } from "./verdict.ts";

const NONE = "-";
const FIGURES = ["Requests", "Success", "p95", "Hits", "Recovered"];

export const or = (value: number | null | undefined, format: (value: number) => string = String) =>
  value == null ? NONE : format(value);
export const rate = (value: number) => percent(value / 100);
const statusOf = (outcome: Outcome): Status =>
  outcome === "passed" ? "held" : outcome === "deviated" ? "broken" : "undecided";

const cellsOf = ({ requests, successRate, p95, hits, recovered, recovery_ms }: Figures) => [
  or(requests),
  or(successRate, rate),
  or(p95, formatDuration),
  or(hits),
  recovered === false ? "no" : or(recovery_ms, recoveredIn),
];

export function repetitionTable({ repetitions }: Sections): Block[] {
  const rows = repetitions.map((each) => ({
    cells: [String(each.repetition), each.outcome, ...cellsOf(each)],
    status: statusOf(each.outcome),
  }));
  return rows.length > 1
    ? [{ type: "table", title: "Repetitions", columns: ["Repetition", "Outcome", ...FIGURES], rows }]
    : [];
}

export function searchBlocks(report: Sections, search: SearchReport): Block[] {
  if (search.trials.length === 0) return [];
  const amount = (value: number) => formatAmount(search.unit, value);
  const { holds_at = null, breaks_at = null } = report.breaking_point ?? {};
  const facts: [string, string][] = [
    ["Holds at", holds_at === null ? "not found" : amount(holds_at)],
    ["Breaks at", breaks_at === null ? "not found" : amount(breaks_at)],
    ["Searched", `${search.subject} from ${amount(search.from)} to ${amount(search.to)}`],
  ];
  const table = (title: string, trials: SearchReport["trials"]): Block => ({
    type: "table",
    title,
    columns: ["Value", "Steady state", ...FIGURES],
    rows: trials.map((trial) => ({
      cells: [amount(trial.value), trial.status, ...cellsOf(trial)],
      status: trial.status,
    })),
  });
  return [
    { type: "facts", title: "Breaking point", rows: facts },
    ...searchCharts(report, search),
    table("The last trial at each value", lastAtEachValue(search)),
    { ...table("All trials, in order", search.trials), detail: true },
  ];
}

export function matrixBlocks(matrix: MatrixRow[]): Block[] {
  const rows = matrix.map((row) => ({
    cells: [row.proxy, row.type, row.outcome, ...cellsOf(row)],
    status: statusOf(row.outcome),
  }));
  const items = matrix.map(({ description, outcome, verdict }) => ({
    name: description,
    status: statusOf(outcome),
    detail: verdict,
  }));
  return [
    { type: "table", title: "Failures, worst first", columns: ["Proxy", "Failure", "Outcome", ...FIGURES], rows },
    { type: "checks", title: "What each failure did", detail: true, items },
    ...matrix.flatMap(({ description, study }): Block[] =>
      study ? [{ type: "log", title: `A study that reproduces ${description}`, detail: true, text: study }] : [],
    ),
  ];
}
