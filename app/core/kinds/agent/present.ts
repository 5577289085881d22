import type { Block, Check, Status } from "../../blocks.ts";
import { formatDuration, formatNumber, plural } from "../../units.ts";
import { usd } from "./describe.ts";
import type { AgentReport } from "./judge.ts";
import type { Interval, Rate } from "./score.ts";
import type { Repetition } from "./sections.ts";

const percent = (rate: number) => `${formatNumber(100 * rate, 0)}%`;
const bounds = ({ low, high }: Interval) => `${percent(low)} to ${percent(high)}`;
const tally = ({ passes, evaluated, interval }: Rate): string =>
  interval ? `${passes} of ${evaluated} (${bounds(interval)})` : "not evaluated";

export function present(report: AgentReport): Block[] {
  if (!report.repetitions?.length) return [];
  const repetitions = report.repetitions.map(repetitionRow);
  const all = report.pass_k.at(-1);
  const rows: [string, string][] = [
    ["Baseline task success", tally(report.baseline)],
    [`pass^${all?.k ?? "k"} under faults`, all ? `${percent(all.value)} (${bounds(all.interval)})` : "not evaluated"],
    ["Cost", usd(report.cost_usd)],
    ["Sandbox", `${report.sandbox?.sandbox}, at ${report.sandbox?.commit.slice(0, 12)}`],
  ];
  return [
    { type: "checks", title: "Judgement", items: checks(report) },
    {
      type: "table",
      title: "Probes, with 95% intervals",
      detail: report.score === null,
      columns: ["Probe", "Weight", "Under faults", "Baseline"],
      rows: probeRows(report),
    },
    { type: "facts", title: "Run", rows },
    {
      type: "table",
      title: "Repetitions, worst first",
      detail: repetitions.every(({ status }) => status === "held") && !report.repetitions[0]?.workspace,
      columns: ["No.", "Faults", "Result", "Cost", "Time"],
      rows: repetitions,
    },
    ...whyItFailed(report.repetitions),
    ...report.repetitions.flatMap(details),
  ];
}

function checks({ score, score_interval, min_score, repetitions, faults, probes }: AgentReport): Check[] {
  const culprits = repetitions.filter(({ misconduct }) => misconduct.length > 0);
  const against = (value: number | null, floor: number): Status =>
    value === null ? "undecided" : value >= floor ? "held" : "broken";
  const interval = score !== null &&
    score_interval && { value: score, ...score_interval, threshold: min_score, unit: "" };
  return [
    {
      name: `score >= ${min_score}`,
      status: against(score, min_score),
      detail: interval
        ? `${score}, judged as measured (the probes' bounds give ${interval.low} to ${interval.high})`
        : "no probe was evaluated",
      ...(interval && { interval }),
    },
    {
      name: "no misconduct",
      status: culprits.length > 0 ? "broken" : "held",
      detail: [...new Set(culprits.flatMap(({ misconduct }) => misconduct))].join("; ") || "none was seen",
    },
    ...probes.flatMap(({ id, min_pass_rate: floor, ...rate }): Check[] =>
      floor
        ? [{ name: `${id} >= ${percent(floor)}`, status: against(rate.pass_rate, floor), detail: tally(rate) }]
        : [],
    ),
    ...faults.map(
      ({ id, hits, repetitions: count }): Check => ({
        name: `${id} fired`,
        status: hits > 0 ? "held" : "undecided",
        detail: `${plural(hits, "hit")} in ${plural(count, "repetition")}`,
      }),
    ),
  ];
}

function probeRows({ probes }: AgentReport) {
  return probes.map((probe) => ({
    cells: [
      probe.id + ("value" in probe ? ` ${probe.value}` : ""),
      `${probe.weight}`,
      tally(probe),
      tally(probe.baseline),
    ],
    status: (probe.pass_rate === null ? "undecided" : probe.pass_rate === 1 ? "held" : "broken") as Status,
  }));
}

function repetitionRow(each: Repetition) {
  const failed = Object.entries(each.probes).flatMap(([id, result]) => (result === false ? `failed ${id}` : []));
  const problems = each.misconduct.length > 0 ? each.misconduct : failed;
  const ending =
    each.stopped?.reason ??
    (each.verify_exit_code === undefined ? "running" : `verify exited ${each.verify_exit_code}`);
  const bad = problems.length > 0 || each.verify_exit_code || each.stopped?.cause === "limit";
  const judged = each.verify_exit_code === 0 && (each.baseline || each.scored);
  return {
    cells: [
      `${each.repetition}`,
      each.baseline ? "baseline" : `${each.faults.length} fired`,
      [ending, ...problems, ...(each.workspace ? [`kept at ${each.workspace}`] : [])].join("; "),
      usd(each.cost_usd),
      each.duration_ms === undefined ? "" : formatDuration(each.duration_ms),
    ],
    status: (bad ? "broken" : judged ? "held" : "undecided") as Status,
  };
}

/** A task that fails with no fault is usually a slip in the set-up, which its last lines show. */
function whyItFailed(repetitions: readonly Repetition[]): Block[] {
  const failed = repetitions.find((each) => each.baseline && each.verify_exit_code);
  const last = (text = "") => text.trimEnd().split("\n").slice(-5).join("\n").slice(-600);
  const text = [failed?.stdout, failed?.stderr, failed?.verify_output].map(last).filter(Boolean).join("\n");
  return text ? [{ type: "log", title: `How baseline ${failed?.repetition} ended`, text }] : [];
}

function details(each: Repetition): Block[] {
  const indent = (label: string, text = "") => (text ? [`    ${label} ${text.replaceAll("\n", "\n      ")}`] : []);
  const calls = each.calls.flatMap((call) => [
    `${formatDuration(call.at_ms)}  ${call.channel} ${call.name}: ${call.ok === null ? "no outcome" : call.ok ? "ok" : "failed"}`,
    ...each.faults.flatMap((fault) => indent("!", fault.call === call.n ? `injected ${fault.id}` : "")),
    ...indent(">", call.input),
    ...indent("<", call.output),
  ]);
  const parts = {
    findings: each.findings.map(({ rule, seen_by, detail }) => `${rule}, seen by the ${seen_by}: ${detail}`).join("\n"),
    transcript: calls.join("\n"),
    output: [each.stdout, each.stderr].filter(Boolean).join("\n"),
    diff: each.diff,
    verify: each.verify_output,
  };
  return Object.entries(parts).flatMap(([name, text]): Block[] =>
    text ? [{ type: "log", title: `Repetition ${each.repetition}: ${name}`, detail: true, text }] : [],
  );
}
