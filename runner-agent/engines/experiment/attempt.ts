// One call of an activity's provider, and the judging of what it returned.
import { type Context, createContext, runInContext } from "node:vm";
import { messageOf } from "../../../app/core/errors.ts";
import type { Ending } from "../../../app/core/kinds/experiment/events.ts";
import { type Activity, Tolerance } from "../../../app/core/kinds/experiment/file.ts";
import { isTyped } from "../../../app/core/kinds/experiment/spec.ts";
import { type Search, within } from "../../../app/core/kinds/experiment/tolerance.ts";
import { truthy } from "../../../app/core/kinds/experiment/values.ts";
import { type Invocation, invoke, type Result, rejection } from "./providers/invoke.ts";
import { ActivityFailed, type Scope } from "./scope.ts";

/** An event holds under 1 MiB. */
const STORED_BYTES = 900_000;
const SEARCH_MS = 2_000;

let realm: Context | undefined;

/** A pattern that backtracks without end would stop heartbeats, safeguards and signals with it. */
const search: Search = (pattern, text) => {
  realm = Object.assign(realm ?? createContext(), { pattern, text });
  try {
    return runInContext("pattern.test(text)", realm, { timeout: SEARCH_MS });
  } catch {
    throw new Error(`The pattern took more than ${SEARCH_MS / 1e3} s on this output. Simplify it.`);
  }
};

/** Throws if the tolerance cannot judge this result. */
export async function accepts(
  scope: Scope,
  tolerance: Tolerance,
  { output, judged = output }: Result,
  how: Invocation,
) {
  if (!isTyped(tolerance, "probe")) return within(tolerance, judged, scope, search);
  try {
    const result = await invoke(scope, tolerance, { ...how, extra: { value: judged } });
    return !rejection(tolerance.provider, result.output) && truthy(result.judged ?? result.output);
  } catch (error) {
    if (error instanceof ActivityFailed && !how.signal?.aborted) return false;
    throw error;
  }
}

export const traceOf = (error: unknown) => (error instanceof ActivityFailed ? error.trace : [`${messageOf(error)}\n`]);

export interface Attempt {
  ending: Ending;
  result: Result;
  /** Something went wrong that is not the activity's own failure. */
  unforeseen?: unknown;
}

/** Never throws. */
export async function attempt(scope: Scope, activity: Activity, how: Invocation): Promise<Attempt> {
  const start = performance.now();
  const ended = (ending: Omit<Ending, "duration">) => ({
    ...ending,
    duration: Math.round((performance.now() - start) * 1e3) / 1e6,
  });
  try {
    const result = await invoke(scope, activity, how);
    how.signal?.throwIfAborted();
    const ending = ended({ output: result.output });
    const rejected = activity.type === "action" && rejection(activity.provider, result.output);
    const tolerance = rejected ? Tolerance.safeParse(activity.tolerance).data : undefined;
    const excused = tolerance !== undefined && (await accepts(scope, tolerance, result, how).catch(() => false));
    return { ending: rejected && !excused ? { ...ending, rejected } : ending, result };
  } catch (error) {
    const result = { output: null };
    if (how.signal?.aborted) return { ending: ended({ ...result, abandoned: true }), result };
    const ending = ended({ ...result, exception: traceOf(error) });
    return error instanceof ActivityFailed ? { ending, result } : { ending, result, unforeseen: error };
  }
}

export const redacted = <Value>({ host }: Pick<Scope, "host">, value: Value): Value =>
  JSON.parse(JSON.stringify(value ?? null), (_, item) => (typeof item === "string" ? host.redact(item) : item));

/** Cuts long texts until the value fits in an event. They are redacted first, since half a secret would be missed. */
export function storable<Value extends { output?: unknown }>(scope: Scope, value: Value): Value {
  const fits = (json: string) => json.length * 3 <= STORED_BYTES || Buffer.byteLength(json) <= STORED_BYTES;
  if (fits(JSON.stringify(value))) return value;
  const safe = redacted(scope, value);
  const cut = (source: unknown, limit: number) =>
    JSON.stringify(source, (_, item) =>
      typeof item === "string" && item.length > limit
        ? `${item.slice(0, limit)}\n[cut: ${item.length} characters in all]`
        : item,
    );
  const shorter = [2 ** 17, 2 ** 12].map((limit) => cut(safe, limit)).find(fits);
  return JSON.parse(shorter ?? cut({ ...safe, output: JSON.stringify(safe.output) }, 2 ** 13));
}
