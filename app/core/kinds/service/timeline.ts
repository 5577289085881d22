import { type LoadSample, loadSignals, mergeTallies } from "../../load.ts";
import type { Evidence, Stage } from "./evidence.ts";

/** For a quarter of an hour a row is a second. A longer run gets longer rows, and its events keep every second. */
const MAX_ROWS = 900;

export interface TimelineRow {
  /** From the start of the engine. */
  offset_ms: number;
  duration_ms: number;
  repetition: number;
  trial: number;
  window: string;
  requests: number;
  failures: number;
  successRate: number | null;
  p50: number | null;
  p95: number | null;
  p99: number | null;
}

export interface Timelines {
  timeline: TimelineRow[];
  /** The samples of each custom signal, as `[offset_ms, value]`. */
  signal_timeline: Record<string, Sample[]>;
  /** When faults were on. */
  fault_timeline: { from_ms: number; to_ms: number; label: string }[];
}

const shownAs = (window: string) => (window === "allowance" ? "recovery" : window);

function rows({ samples, repetition, trial }: Stage, rowMs: number): TimelineRow[] {
  const groups: [LoadSample, ...LoadSample[]][] = [];
  for (const sample of samples) {
    const open = groups.at(-1);
    const fits =
      open && shownAs(open[0].window) === shownAs(sample.window) && sample.offset_ms - open[0].offset_ms < rowMs;
    // A window's last sliver holds too few requests to stand alone.
    if (open && (fits || (open[0].window === sample.window && sample.duration_ms < 50))) open.push(sample);
    else groups.push([sample]);
  }
  return groups.flatMap((group) => {
    const tally = mergeTallies(group);
    const { successRate, p50, p95, p99 } = loadSignals(tally);
    const { requests, failures, duration_ms } = tally;
    if (requests === 0 && duration_ms < rowMs / 2) return [];
    const [{ offset_ms, window }] = group;
    return {
      offset_ms,
      duration_ms,
      repetition,
      trial,
      window: shownAs(window),
      requests,
      failures,
      successRate,
      p50,
      p95,
      p99,
    };
  });
}

type Sample = [offset_ms: number, value: number | null];

/** Of each stretch of a long series, its lowest and highest samples and one that was unreadable. */
function extremes(samples: Sample[]): Sample[] {
  if (samples.length <= MAX_ROWS) return samples;
  const size = Math.ceil(samples.length / (MAX_ROWS / 3));
  return Array.from({ length: Math.ceil(samples.length / size) }, (_, index) => {
    const stretch = samples.slice(index * size, (index + 1) * size);
    const read = stretch.filter(([, value]) => value !== null).sort((a, b) => (a[1] ?? 0) - (b[1] ?? 0));
    const kept = [read[0], read.at(-1), stretch.find(([, value]) => value === null)];
    return stretch.filter((sample) => kept.includes(sample));
  }).flat();
}

export function timelines({ all }: Evidence, signals: readonly string[]): Timelines {
  const total = all.flatMap(({ samples }) => samples).reduce((sum, { duration_ms }) => sum + duration_ms, 0);
  const rowMs = 1000 * Math.max(1, Math.ceil(total / 1000 / MAX_ROWS));
  const readings = all.flatMap((stage) => stage.readings).sort((a, b) => a.offset_ms - b.offset_ms);
  const seriesOf = (name: string) =>
    readings.filter(({ signal }) => signal === name).map(({ offset_ms, value }): Sample => [offset_ms, value]);
  return {
    timeline: all.flatMap((stage) => rows(stage, rowMs)),
    signal_timeline: Object.fromEntries(signals.map((name) => [name, extremes(seriesOf(name))])),
    fault_timeline: all.flatMap(({ armed, lifted, samples }) =>
      armed.map(({ fault, offset_ms, label }) => ({
        from_ms: offset_ms,
        to_ms:
          lifted.find((lift) => lift.fault === fault)?.offset_ms ??
          Math.max(offset_ms, ...samples.slice(-1).map((last) => last.offset_ms + last.duration_ms)),
        label,
      })),
    ),
  };
}
