import * as z from "zod";

const QUANTITY = /^(\d+(?:\.\d+)?|\.\d+)\s*([^\s\d.,]*)$/;

const MILLISECONDS = { us: 0.001, µs: 0.001, ms: 1, s: 1e3, sec: 1e3, m: 6e4, min: 6e4, h: 36e5, d: 864e5 };
const BYTES = { b: 1, kb: 1e3, mb: 1e6, gb: 1e9, kib: 2 ** 10, mib: 2 ** 20, gib: 2 ** 30 };
const BYTES_A_SECOND = Object.fromEntries(Object.entries(BYTES).map(([unit, size]) => [`${unit}/s`, size]));

/** Rounds away binary noise, so that `1.1s` and `1100ms` freeze to the same plan. */
export const tidy = (value: number): number => Number(value.toPrecision(12));

function parseQuantity(text: string, units: Record<string, number>): number | null {
  const [, amount, written = ""] = QUANTITY.exec(text.trim()) ?? [];
  // "Mb" is megabits to some and megabytes to others.
  if (/^[KMG]i?b/.test(written)) return null;
  const unit = written.toLowerCase();
  const value = amount && Object.hasOwn(units, unit) ? tidy(Number(amount) * (units[unit] ?? 0)) : Number.NaN;
  return Number.isFinite(value) ? value : null;
}

/** Milliseconds in `250ms`, `1.5 s` or `1m30s`; null if the text is not a duration. */
export function parseDuration(text: string): number | null {
  const parts = text.length > 64 ? [] : text.trim().split(/(?<=[a-zµ])\s*(?=\d)/i);
  const values = parts.map((part) => parseQuantity(part, MILLISECONDS));
  if (values.length === 0 || values.includes(null)) return null;
  return tidy(values.reduce((sum: number, value) => sum + (value ?? 0), 0));
}

export const parseBytes = (text: string) => parseQuantity(text, { ...BYTES, "": 1 });
export const parseByteRate = (text: string) => parseQuantity(text, BYTES_A_SECOND);

function quantity(parse: (text: string) => number | null, expected: string, max = Number.MAX_SAFE_INTEGER) {
  return z.union([z.string(), z.number()], `expected ${expected}`).transform((written, context) => {
    const value = parse(String(written));
    if (value !== null && value <= max) return value;
    context.addIssue({ code: "custom", message: `expected ${expected}, not ${JSON.stringify(written)}` });
    return z.NEVER;
  });
}

/** In milliseconds. */
export const Duration = quantity(
  (text) => (text === "0" ? 0 : parseDuration(text)),
  "a duration with a unit, such as 250ms, 5s or 2m",
);
export const Bytes = quantity(parseBytes, "a size, such as 512, 64KB or 1MiB");
/** In bytes a second. */
export const ByteRate = quantity(parseByteRate, "a rate with a unit, such as 100KB/s");
/** From 0 to 1, written `0.25` or `25%`. */
export const Fraction = quantity(
  (text) => parseQuantity(text, { "": 1, "%": 0.01 }),
  "a fraction from 0 to 1, or a percentage such as 25%",
  1,
);
/** From 0 to 100, written `99.5` or `99.5%`. */
export const Percent = quantity((text) => parseQuantity(text, { "": 1, "%": 1 }), "a percentage, such as 99.5", 100);

/** Words for people. Accents and no-break spaces that were saved another way do not change a plan's hash. */
export const prose = (text: string): string => text.normalize().replaceAll("\u00A0", " ").trim();

/** A list for which one item may stand. */
export function listOf<Item extends z.ZodType>(item: Item) {
  return z.preprocess((value) => (Array.isArray(value) || value === undefined ? value : [value]), z.array(item));
}

/** Up to `digits` decimals, without trailing zeros. */
export const formatNumber = (value: number, digits = 2): string => String(Number(value.toFixed(digits)));

export function formatDuration(ms: number): string {
  if (ms < 1e3) return `${formatNumber(ms, ms < 10 ? 1 : 0)} ms`;
  if (ms < 12e4) return `${formatNumber(ms / 1e3, ms < 1e4 ? 2 : 1)} s`;
  if (ms < 72e5) return `${formatNumber(ms / 6e4, 1)} min`;
  return `${formatNumber(ms / 36e5, 1)} h`;
}

export function formatBytes(bytes: number): string {
  const step = Math.min(3, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return `${formatNumber(bytes / 1000 ** step, 1)} ${["B", "KB", "MB", "GB"][step]}`;
}

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;
