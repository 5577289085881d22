import type { Flags } from "../engines/engine.ts";
import { listFlag } from "../list-flag.ts";
import { usage } from "./failure.ts";

/** Values of a repeatable option that also takes commas. */
export const wordsFlag = (value: unknown): string[] =>
  listFlag(value)
    .flatMap((each) => each.split(","))
    .map((word) => word.trim())
    .filter(Boolean);

export function wholeFlag(flags: Flags, name: string, least = 1, most = Number.MAX_SAFE_INTEGER): number | undefined {
  if (flags[name] === undefined) return undefined;
  const value = /^\d+$/.test(String(flags[name])) ? Number(flags[name]) : Number.NaN;
  if (value >= least && value <= most) return value;
  const range = most === Number.MAX_SAFE_INTEGER ? `of ${least} or more` : `from ${least} to ${most}`;
  throw usage(`--${name} takes a whole number ${range}, not "${flags[name]}".`);
}

export function varsFlag(flags: Flags): Record<string, string> {
  const pairs = listFlag(flags.var).map((pair) => {
    const at = pair.indexOf("=");
    if (at < 1) throw usage("--var takes a name and a value, as in --var region=west.");
    return [pair.slice(0, at), pair.slice(at + 1)];
  });
  return Object.fromEntries(pairs);
}
