// Experiments were written against Python, so values compare and print as they do there.
import { isRecord } from "../../document.ts";
import { asFloat, type Exact } from "../../python-yaml.ts";

export type Values = Record<string, unknown>;

/** JSON has no bytes, so a value of that type travels as its text under this one key. */
export const BYTES = "$bytes";

export const isExact = (value: unknown): value is Exact => isRecord(value) && typeof value.$number === "string";

/** A map, and not a number or bytes that travel as one. */
export const isMap = (value: unknown): value is Values => isRecord(value) && !isExact(value) && !(BYTES in value);

/** A copy for comparing or showing: `1.0` becomes 1, and a whole number that would be rounded becomes text. */
export function plainNumbers<Value>(value: Value): Value {
  if (isExact(value)) return (/[.e]/.test(value.$number) ? Number(value.$number) : value.$number) as Value;
  if (Array.isArray(value)) return value.map(plainNumbers) as Value;
  return isRecord(value) ? (mapValues(value, plainNumbers) as Value) : value;
}

/** JSON in which exact numbers keep their spelling. Inside a text the quotes are escaped, so none is taken for one. */
export const exactJson = (value: unknown) => JSON.stringify(value).replace(/\{"\$number":"([-+\d.e]+)"\}/g, "$1");

export const numeric = (value: unknown): value is number | boolean =>
  typeof value === "number" || typeof value === "boolean";

/** `1` equals `true`, `"1"` does not, and lists and maps compare deeply. */
export function equal(a: unknown, b: unknown): boolean {
  if (numeric(a) && numeric(b)) return Number(a) === Number(b);
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((item, at) => equal(item, b[at]));
  if (!isRecord(a) || !isRecord(b)) return a === b;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => Object.hasOwn(b, key) && equal(a[key], b[key]));
}

export function truthy(value: unknown): boolean {
  return typeof value === "object" && value !== null ? Object.keys(value).length > 0 : Boolean(value);
}

/** Python's `str()`. */
export const spell = (value: unknown): string => (typeof value === "string" ? value : repr(value));

function repr(value: unknown): string {
  if (value === null || value === undefined) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value === "string") return quoted(value);
  if (Array.isArray(value)) return `[${value.map(repr).join(", ")}]`;
  if (isExact(value)) return value.$number;
  if (isRecord(value)) {
    if (typeof value[BYTES] === "string") return `b${quoted(value[BYTES])}`;
    const pairs = Object.entries(value).map(([key, item]) => `${quoted(key)}: ${repr(item)}`);
    return `{${pairs.join(", ")}}`;
  }
  const number = Number(value);
  return number !== 0 && Math.abs(number) < 1e-4 ? number.toExponential().replace(/-(\d)$/, "-0$1") : String(number);
}

function quoted(text: string): string {
  const inner = JSON.stringify(text).slice(1, -1).replaceAll('\\"', '"');
  return text.includes("'") && !text.includes('"') ? `"${inner}"` : `'${inner.replaceAll("'", "\\'")}'`;
}

/** The number that Python would read in a text, or NaN. */
export function parseNumber(text: string): number {
  const plain = text.trim().replace(/(?<=\d)_(?=\d)/g, "");
  return /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(plain) ? Number(plain) : Number.NaN;
}

export const VALUE_TYPES = ["str", "string", "int", "integer", "float", "number", "bytes", "bool", "json"] as const;

/** Applies `env_var_type`, or the type in `--var name:type=value`. The message never holds the value. */
export function convert(type: string | undefined, value: unknown): unknown {
  if (value === null || type === undefined || type === "str" || type === "string") return value;
  if (type === "bytes") return { [BYTES]: spell(value) };
  if (type === "bool") return !["false", "0", "no"].includes(spell(value).toLowerCase());
  if (type === "json") {
    try {
      return typeof value === "string" && value !== "" ? JSON.parse(value) : value;
    } catch {
      throw new Error("its value is not JSON");
    }
  }
  const plain = plainNumbers(value);
  const number = numeric(plain) ? Number(plain) : parseNumber(spell(plain));
  if (type === "float" || type === "number") {
    if (Number.isFinite(number)) return asFloat(number);
    throw new Error("its value is not a number");
  }
  if (type !== "int" && type !== "integer") throw new Error(`the type must be one of ${VALUE_TYPES.join(", ")}`);
  if (numeric(plain)) return Math.trunc(number);
  if (!Number.isFinite(number) || /[.e]/i.test(spell(plain))) throw new Error("its value is not a whole number");
  return Number.isSafeInteger(number) ? number : { $number: String(BigInt(spell(plain).replaceAll("_", ""))) };
}

export function mapValues<From, To>(map: Record<string, From>, change: (value: From, key: string) => To) {
  return Object.fromEntries(Object.entries(map).map(([key, value]) => [key, change(value, key)]));
}

/** A value as short JSON, for a message. */
export function brief(value: unknown, limit = 120): string {
  const text = JSON.stringify(value ?? null);
  return text.length > limit ? `${text.slice(0, limit).replace(/[\uD800-\uDBFF]$/, "")}…` : text;
}
