import { scaleLinear, scaleLog } from "d3-scale";
import type { Chart, Check } from "../core/blocks.ts";
import { html, type Markup } from "./markup.ts";
import { extent, figure, type Points, shadeLabels, thin } from "./series.ts";
import type { Tone } from "./words.ts";

/** About one point for each two pixels, whatever the length of the run. */
const BUCKETS = 180;
/** Up to here each point gets a dot, as a line alone would claim more than was measured. */
const FEW = 12;
const COLOURS = 5;

type Scale = (value: number) => number;

const round = (value: number) => Math.round(value * 100) / 100;
const percent = (value: number) => `${round(value)}%`;
const tick = (value: number) =>
  Math.abs(value) >= 1e4 ? `${figure(value / 1e3)}k` : String(Number(value.toPrecision(6)));

/** What a trend adds to a chart. */
export interface Marks {
  /** Names along x, in place of numbers. */
  names?: { at: number; text: string }[];
  /** The noise round a point. Null is an open end. */
  whiskers?: { at: number; low: number | null; high: number | null; tone: Tone }[];
}

/** Positions are percentages, so a chart fills any width while its text and lines keep their size. */
export function chartSvg(title: string, chart: Chart, { names, whiskers = [] }: Marks = {}): Markup {
  const { shaded = [], thresholds = [] } = chart;
  const series = chart.series.map(({ name, points }) => ({
    name,
    points: thin(points, BUCKETS).filter(([at]) => Number.isFinite(at) && (!chart.x.log || at > 0)),
  }));
  const all = series.flatMap(({ points }) => points);
  const spans = shaded.flatMap(({ from, to }) => [from, to]).filter((at) => !chart.x.log || at > 0);
  const across = extent([...all.map(([at]) => at), ...spans]) ?? [1, 1];
  const x = (chart.x.log ? scaleLog() : scaleLinear())
    .domain(across)
    .range(names ? [6, 94] : [0, 100])
    .clamp(true);
  const values = [...all.map(([, value]) => value), ...thresholds.map((line) => line.y), chart.y.min, chart.y.max];
  values.push(...whiskers.flatMap((whisker) => [whisker.low, whisker.high]));
  const [low, high] = extent(values) ?? [0, 1];
  const y = scaleLinear()
    .domain(high > low ? [low, high] : [Math.min(0, low), Math.max(1, high)])
    .nice(4)
    .range([100, 0]);
  const numbers = chart.x.log ? logTicks(x.ticks(20)) : x.ticks(6);
  const xTicks = names ?? numbers.map((at) => ({ at, text: tick(at) }));

  return html`<figure class="chart">
<figcaption>${chart.y.label}</figcaption>
<svg role="img" aria-label="${`${title}: ${chart.y.label} by ${chart.x.label}`}">${[
    shaded.map(
      ({ from, to, label }) =>
        html`<rect class="span" x="${percent(x(from))}" width="${percent(Math.max(0, x(to) - x(from)))}" height="100%"><title>${label}</title></rect>`,
    ),
    y
      .ticks(4)
      .map((value) => [
        rule("grid", y(value)),
        html`<text class="y" dx="-8" y="${percent(y(value))}">${tick(value)}</text>`,
      ]),
    xTicks.map(({ at, text }) => html`<text x="${percent(x(at))}" y="100%" dy="18">${text}</text>`),
    whiskers.map(
      ({ at, low, high, tone }) =>
        html`<line class="noise ${tone}" x1="${percent(x(at))}" x2="${percent(x(at))}" y1="${percent(low === null ? 100 : y(low))}" y2="${percent(high === null ? 0 : y(high))}"/>`,
    ),
    thresholds.map((line) => rule("limit", y(line.y))),
    series.map(
      ({ name, points }, index) =>
        html`<g class="s${index % COLOURS}">${line(name, points, x, y, names !== undefined || points.length <= FEW)}</g>`,
    ),
  ]}</svg>
<div class="key"><ul class="legend">${[
    series.length > 1 && series.map(({ name }, index) => html`<li class="s${index % COLOURS}">${name}</li>`),
    thresholds.map(({ label }) => html`<li class="limit">${label}</li>`),
    shadeLabels(chart).map((label) => html`<li class="span">${label}</li>`),
  ]}</ul><span>${chart.x.label}</span></div></figure>`;
}

/** The most that fit: every one, those that start with 1, 2 or 5, or the powers of ten. */
function logTicks(all: number[]): number[] {
  const starting = (digits: RegExp) => all.filter((at) => digits.test(at.toExponential(2)));
  return [all, starting(/^[125]\.00/)].find((ticks) => ticks.length <= 8) ?? starting(/^1\.00/);
}

const rule = (style: string, y: number) =>
  html`<line class="${style}" x2="100%" y1="${percent(y)}" y2="${percent(y)}"/>`;

function line(name: string, points: Points, x: Scale, y: Scale, dotted: boolean): Markup {
  const known = (index: number) => Number.isFinite(points[index]?.[1]);
  let path = "";
  const dots: Markup[] = [];
  for (const [index, [at, value]] of points.entries()) {
    if (value === null || !known(index)) continue;
    path += `${known(index - 1) ? "L" : "M"}${round(x(at))} ${round(y(value))}`;
    // A point between two gaps has no line to show it.
    if (dotted || !(known(index - 1) || known(index + 1))) {
      dots.push(
        html`<circle cx="${percent(x(at))}" cy="${percent(y(value))}" r="2.5"><title>${name}: ${figure(value)} at ${figure(at)}</title></circle>`,
      );
    }
  }
  return html`<svg viewBox="0 0 100 100" preserveAspectRatio="none"><path d="${path}"/></svg>${dots}`;
}

/** A figure with its uncertainty, against the threshold that it had to clear. */
export function intervalSvg({ value, low, high, threshold, unit }: NonNullable<Check["interval"]>): Markup {
  const x = scaleLinear()
    .domain(extent([value, low, high, threshold]) ?? [0, 1])
    .range([8, 92])
    .clamp(true);
  const amount = (number: number) => `${figure(number)}${unit === "%" || !unit ? unit : ` ${unit}`}`;
  const at = (number: number) => percent(x(number));
  const anchor = (number: number) => (x(number) < 20 ? "start" : x(number) > 80 ? "end" : "middle");
  const label = `${amount(value)}, between ${figure(low)} and ${amount(high)}; the threshold is ${amount(threshold)}`;
  return html`<svg class="interval" role="img" aria-label="${label}"><title>${label}</title>
<line class="track" x2="100%" y1="22" y2="22"/><line class="range" x1="${at(low)}" x2="${at(high)}" y1="22" y2="22"/>
<line class="mark" x1="${at(threshold)}" x2="${at(threshold)}" y1="16" y2="29"/><circle cx="${at(value)}" cy="22" r="4"/>
<text class="value" x="${at(value)}" y="11" text-anchor="${anchor(value)}">${amount(value)}</text>
<text x="${at(threshold)}" y="41" text-anchor="${anchor(threshold)}">limit ${amount(threshold)}</text></svg>`;
}
