import type { Block, Chart } from "../../blocks.ts";
import { isPercentile } from "../../load.ts";
import { parsePredicate } from "../../predicate.ts";
import type { SearchReport, Sections } from "./sections.ts";
import type { TimelineRow } from "./timeline.ts";

const MAX_SHADED = 60;

type Point = [x: number, y: number | null];

function thresholdsOf({ windows }: Sections, wanted: (signal: string) => boolean) {
  return windows.baseline.predicates.flatMap(({ predicate: label }) => {
    const predicate = parsePredicate(label);
    if (!predicate || !wanted(predicate.signal)) return [];
    return { y: predicate.threshold, label };
  });
}

function axes(report: Sections) {
  const lines = (wanted: (signal: string) => boolean) => thresholdsOf(report, wanted);
  const errors = lines((signal) => signal === "errorRate").map(({ y, label }) => ({ y: 100 - y, label }));
  return {
    lines,
    success: {
      y: { label: "success, %", min: 0, max: 100 },
      thresholds: [...lines((signal) => signal === "successRate"), ...errors],
    },
    latency: { y: { label: "latency, ms", min: 0 }, thresholds: lines(isPercentile) },
  };
}

export function timeCharts(report: Sections): Block[] {
  const { timeline, signal_timeline, fault_timeline } = report;
  const start = Math.min(
    timeline[0]?.offset_ms ?? Infinity,
    ...Object.values(signal_timeline).map(([first]) => first?.[0] ?? Infinity),
  );
  const origin = Math.min(start, fault_timeline[0]?.from_ms ?? Infinity);
  const seconds = (ms: number) => Math.round((ms - origin) / 10) / 100;
  const shaded = fault_timeline
    .slice(0, MAX_SHADED)
    .map(({ from_ms, to_ms, label }) => ({ from: seconds(from_ms), to: seconds(to_ms), label }));
  const chart = (title: string, rest: Omit<Chart, "x">): Block => ({
    type: "chart",
    title,
    detail: "search" in report || "matrix" in report,
    x: { label: "time, s" },
    shaded,
    ...rest,
  });
  const series = (name: keyof TimelineRow & ("successRate" | `p${number}`)) => ({
    name,
    points: timeline.map((row): Point => [seconds(row.offset_ms + row.duration_ms / 2), row[name]]),
  });
  const { lines, success, latency } = axes(report);
  const custom = Object.entries(signal_timeline)
    .filter(([, samples]) => samples.some(([, value]) => value !== null))
    .map(([name, samples]) => {
      const points = samples.map(([ms, value]): Point => [seconds(ms), value]);
      return chart(name, {
        y: { label: name },
        series: [{ name, points }],
        thresholds: lines((signal) => signal === name),
      });
    });
  if (timeline.length === 0) return custom;
  return [
    chart("Success rate", { ...success, series: [series("successRate")] }),
    chart("Latency", { ...latency, series: [series("p50"), series("p95"), series("p99")] }),
    ...custom,
  ];
}

export const lastAtEachValue = ({ trials }: SearchReport): SearchReport["trials"] =>
  [...new Map(trials.map((trial) => [trial.value, trial])).values()].sort((a, b) => a.value - b.value);

/** The steady state against the searched parameter, with the breaking point shaded. */
export function searchCharts(report: Sections, search: SearchReport): Block[] {
  const { subject, unit } = search;
  const latest = lastAtEachValue(search);
  if (!latest.some(({ requests }) => requests)) return [];
  const edges = [report.breaking_point?.holds_at ?? [], report.breaking_point?.breaks_at ?? []].flat();
  const shaded =
    edges.length === 2 ? [{ from: Math.min(...edges), to: Math.max(...edges), label: "breaking point" }] : [];
  const curve = (name: "successRate" | "p95") => ({
    type: "chart" as const,
    x: { label: `${subject}, ${unit}`, log: true },
    series: [{ name, points: latest.map((trial): Point => [trial.value, trial[name]]) }],
    shaded,
  });
  const { success, latency } = axes(report);
  return [
    { title: `Success rate against ${subject}`, ...curve("successRate"), ...success },
    { title: `Latency against ${subject}`, ...curve("p95"), ...latency },
  ];
}
