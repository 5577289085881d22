import { isRecord } from "../../document.ts";
import type { Tolerance } from "./file.ts";
import { compilePath } from "./jsonpath/compile.ts";
import { compilePattern } from "./pattern.ts";
import { substitute, type Variables } from "./substitute.ts";
import { equal, numeric, parseNumber, plainNumbers, spell } from "./values.ts";

type Plain = Exclude<Tolerance, { type: "probe" }>;

export type Search = (pattern: RegExp, text: string) => boolean;

function mismatch(needs: string, value: unknown): never {
  const kinds = { string: "text", number: "a number", boolean: "a boolean" };
  const plain = value === null ? "null" : kinds[typeof value as keyof typeof kinds];
  const found = plain ?? (Array.isArray(value) ? "a list" : "a map");
  const hint = isRecord(value) ? ` Set "target" to one of: ${Object.keys(value).slice(0, 10).join(", ")}.` : "";
  throw new Error(`${needs}, and the output is ${found}.${hint}`);
}

/** Throws when the output is of a type that the tolerance cannot judge. */
export function within(
  tolerance: Plain,
  output: unknown,
  variables: Variables,
  search: Search = (pattern, text) => pattern.test(text),
): boolean {
  if (typeof tolerance === "string") {
    const filled = plainNumbers(substitute(tolerance, variables));
    const simple = numeric(filled) || Array.isArray(filled) || (isRecord(filled) && "type" in filled);
    return simple ? within(filled as Plain, output, variables, search) : equal(filled, output);
  }
  if (typeof tolerance === "boolean") return equal(tolerance, output);
  const hasStatus = isRecord(output) && "status" in output;
  if (typeof tolerance === "number") return equal(tolerance, hasStatus ? output.status : output);
  if (Array.isArray(tolerance)) {
    if (!hasStatus && tolerance.length === 2) return between(tolerance, output);
    return tolerance.some((item) => equal(item, hasStatus ? output.status : output));
  }

  const value = targeted(output, tolerance.target);
  if (tolerance.type === "regex") {
    if (typeof value !== "string") mismatch("A regex tolerance needs text", value);
    return search(compilePattern(spell(substitute(tolerance.pattern, variables))), value);
  }
  if (tolerance.type === "range") {
    if (!numeric(value) && typeof value !== "string") mismatch("A range tolerance needs a number", value);
    return between(tolerance.range, numeric(value) ? value : parseNumber(value));
  }
  const matches = compilePath(spell(substitute(tolerance.path, variables)))(parsed(value));
  if (tolerance.expect === undefined) return matches.length === (tolerance.count ?? Math.max(1, matches.length));
  const expected = plainNumbers(substitute(tolerance.expect, variables));
  return equal(matches, Array.isArray(expected) ? expected : [expected]);
}

function between([low, high]: readonly unknown[], value: unknown): boolean {
  if (numeric(low) && numeric(high) && numeric(value)) return low <= value && value <= high;
  if (typeof low === "string" && typeof high === "string" && typeof value === "string") {
    return low <= value && value <= high;
  }
  return mismatch("A list of two is a pair of bounds, which need an output of their own type", value);
}

function targeted(output: unknown, target: string | null | undefined): unknown {
  if (!target) return output;
  if (!isRecord(output)) mismatch('"target" needs a map', output);
  return Object.hasOwn(output, target) ? output[target] : output;
}

function parsed(value: unknown): unknown {
  try {
    return typeof value === "string" ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}
