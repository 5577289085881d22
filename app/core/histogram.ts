/**
 * Latencies, each rounded up to the next edge of a decimal grid that is at most 2.5% wide (0.02 ms under 2 ms).
 * Round thresholds such as 250 ms are edges already, and any other can be made one, so a count within it is exact.
 */
export interface Histogram {
  /** The upper edges of the buckets in use, ascending, in milliseconds. */
  ms: number[];
  counts: number[];
  /** Edges beyond the grid's own. */
  exact?: number[];
}

/** Works in whole microseconds, where the edges have no rounding error. */
function gridMicros(ms: number): number {
  const micros = Math.max(1, Math.ceil(ms * 1e3 - 1e-6));
  let unit = 10;
  while (micros > unit * 1000) unit *= 10;
  const step = unit * (micros <= unit * 200 ? 2 : micros <= unit * 500 ? 5 : 10);
  return Math.ceil(micros / step) * step;
}

const gridEdge = (ms: number) => gridMicros(ms) / 1e3;

function fromBuckets(buckets: Map<number, number>, exact: readonly number[]): Histogram {
  const ms = [...buckets.keys()].sort((a, b) => a - b);
  const counts = ms.map((edge) => buckets.get(edge) ?? 0);
  return exact.length > 0 && ms.length > 0 ? { ms, counts, exact: [...exact] } : { ms, counts };
}

export class HistogramRecorder {
  /** By microseconds, since whole keys are found faster. A negative key is `~index` into `exact`. */
  private readonly buckets = new Map<number, number>();
  private readonly exact: number[];

  /** `thresholds` are the latencies that will be asked about. */
  constructor(thresholds: readonly number[] = []) {
    this.exact = [...new Set(thresholds)].filter((ms) => gridEdge(ms) !== ms).sort((a, b) => a - b);
  }

  record(ms: number): void {
    const micros = gridMicros(ms);
    const nearer = this.exact.findIndex((threshold) => ms <= threshold && threshold < micros / 1e3);
    const key = nearer < 0 ? micros : ~nearer;
    this.buckets.set(key, (this.buckets.get(key) ?? 0) + 1);
  }

  snapshot(): Histogram {
    const edgeOf = (key: number) => (key < 0 ? (this.exact[~key] as number) : key / 1e3);
    return fromBuckets(new Map([...this.buckets].map(([key, count]) => [edgeOf(key), count])), this.exact);
  }
}

export function mergeHistograms(parts: readonly Histogram[]): Histogram {
  const buckets = new Map<number, number>();
  let shared: number[] | undefined;
  for (const { ms, counts, exact = [] } of parts) {
    if (ms.length > 0) shared = (shared ?? exact).filter((edge) => exact.includes(edge));
    for (const [index, edge] of ms.entries()) buckets.set(edge, (buckets.get(edge) ?? 0) + (counts[index] ?? 0));
  }
  return fromBuckets(buckets, shared ?? []);
}

export const countOf = ({ counts }: Histogram): number => counts.reduce((sum, count) => sum + count, 0);

/** How many were at most `limit`. The two differ only when the limit cuts through a bucket. */
export function countWithin(histogram: Histogram, limit: number): { surely: number; possibly: number } {
  const upTo = (edge: number) =>
    histogram.ms.reduce((sum, ms, index) => (ms <= edge ? sum + (histogram.counts[index] ?? 0) : sum), 0);
  return { surely: upTo(limit), possibly: upTo(histogram.exact?.includes(limit) ? limit : gridEdge(limit)) };
}

/** The edge that `percent` of the values do not pass, or null if there are none. */
export function percentile(histogram: Histogram, percent: number): number | null {
  let left = Math.max(1, Math.ceil((countOf(histogram) * percent) / 100 - 1e-9));
  for (const [index, edge] of histogram.ms.entries()) {
    left -= histogram.counts[index] ?? 0;
    if (left <= 0) return edge;
  }
  return null;
}
