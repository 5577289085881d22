import { canonical } from "../../../../app/core/hash.ts";
import { matches } from "../../../../app/core/kinds/agent/faults.ts";
import { type Json, record } from "../json.ts";

const KEY = /^idempotency[-_]?key$/i;
const READS = /^(read|get|list|search|find|query|fetch|describe|show|view|check)(_|$)/;
const DOES_MORE = /^check_(in|out)(_|$)|_(and|or)_/;

/** Would calling this tool twice do harm? `stated` is the study's `side_effects`. */
export function writes(stated: readonly string[], tool: string, listing: Json): boolean {
  if (stated.length > 0) return stated.some((pattern) => matches(pattern, tool));
  const { readOnlyHint, idempotentHint } = record(listing.annotations);
  const words = tool.replace(/(?<=[a-z])(?=[A-Z])|[-.]/g, "_").toLowerCase();
  const reads = readOnlyHint ?? (READS.test(words) && !DOES_MORE.test(words));
  return !reads && !idempotentHint;
}

/** A call's arguments but for its idempotency key, since a retry under a new key is the same write again. */
export const withoutKey = (params: Json): Json =>
  Object.fromEntries(Object.entries(record(params.arguments)).filter(([name]) => !KEY.test(name)));

/** Has this call gone through before under the same idempotency key? It is added to `seen`. */
export function isReplay(params: Json, seen: Set<string>): boolean {
  if (!Object.entries(record(params.arguments)).some(([name, key]) => KEY.test(name) && key)) return false;
  const call = canonical([params.name, params.arguments]);
  const known = seen.has(call);
  seen.add(call);
  return known;
}
