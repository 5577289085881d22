import type { Chart } from "../core/blocks.ts";

export type Points = Chart["series"][number]["points"];

/**
 * At most about `3 * buckets` points that draw the same picture. Each bucket keeps its lowest point, its highest and
 * a gap, so that one bad second in an hour still shows.
 */
export function thin(points: Points, buckets: number): Points {
  if (points.length <= buckets * 2) return points;
  const keep = new Set([0, points.length - 1]);
  const value = (index: number) => points[index]?.[1] ?? Number.NaN;
  for (let bucket = 0; bucket < buckets; bucket++) {
    let [low, high, gap] = [-1, -1, -1];
    const end = Math.floor(((bucket + 1) * points.length) / buckets);
    for (let index = Math.floor((bucket * points.length) / buckets); index < end; index++) {
      const y = value(index);
      if (!Number.isFinite(y)) gap = index;
      else {
        if (low < 0 || y < value(low)) low = index;
        if (high < 0 || y > value(high)) high = index;
      }
    }
    keep.add(low).add(high).add(gap);
  }
  return points.filter((_, index) => keep.has(index));
}

/** The least and greatest of the finite values, or null if there are none. */
export function extent(values: (number | null | undefined)[]): [low: number, high: number] | null {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (typeof value !== "number" || !Number.isFinite(value)) continue;
    low = Math.min(low, value);
    high = Math.max(high, value);
  }
  return low <= high ? [low, high] : null;
}

/** Enough digits to tell 99.95 from 100. */
export const figure = (value: number): string =>
  String(
    Math.abs(value) >= 1000 ? Math.round(value) : Number(Math.abs(value) < 1 ? value.toPrecision(3) : value.toFixed(2)),
  );

/** What the shading stands for. A search shades dozens of trials, which are counted rather than named. */
export function shadeLabels({ shaded = [] }: Chart): string[] {
  const labels = [...new Set(shaded.map(({ label }) => label))];
  return labels.length > 3 ? [`${labels.length} different faults`] : labels;
}

const BARS = "▁▂▃▄▅▆▇█";
const COLUMNS = 48;

/** A chart for plain text: a row of bars for each series, and one that marks the shaded spans. */
export function sparklines(chart: Chart): [label: string, bars: string, note: string][] {
  const { series, shaded = [], x, y } = chart;
  const scale = x.log ? Math.log : Number;
  const [from, to] = extent(series.flatMap(({ points }) => points.map(([at]) => scale(at)))) ?? [0, 0];
  const [least, most] = extent([y.min, y.max, ...series.flatMap(({ points }) => points.map(([, v]) => v))]) ?? [0, 0];
  const count = Math.min(COLUMNS, extent(series.map(({ points }) => points.length))?.[1] ?? 0);
  const column = (at: number) => (to > from ? Math.round(((scale(at) - from) / (to - from)) * (count - 1)) : 0);
  const bar = (value: number) => BARS[most > least ? Math.round(((value - least) / (most - least)) * 7) : 3];

  const rows = series.map(({ name, points }): [string, string, string] => {
    const range = extent(points.map(([, value]) => value));
    const usual = points.find(([, value]) => value !== null)?.[1] ?? 0;
    const cells = new Array<number | null>(count).fill(null);
    for (const [at, value] of points) {
      const shown = cells[column(at)];
      // Of the values that share a column, the one furthest from the start is the news.
      if (value === null || !Number.isFinite(value) || shown === undefined) continue;
      if (shown === null || Math.abs(value - usual) > Math.abs(shown - usual)) cells[column(at)] = value;
    }
    const note = range ? [...new Set(range.map(figure))].join(" to ") : "no data";
    return [name, cells.map((value) => (value === null ? " " : bar(value))).join(""), note];
  });
  if (shaded.length === 0) return rows;
  const step = (to - from) / Math.max(1, count - 1);
  const marks = Array.from({ length: count }, (_, index) => {
    const at = from + index * step;
    return shaded.some((span) => scale(span.from) <= at + step / 2 && at < scale(span.to)) ? "‾" : " ";
  });
  return [...rows, ["", marks.join(""), shadeLabels(chart).join(", ")]];
}
