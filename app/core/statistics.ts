import betaincinv from "@stdlib/math-base-special-betaincinv";
import type { Status } from "./blocks.ts";

/** The chance that a one-sided bound is wrong. */
export const ALPHA = 0.05;

/** One-sided Clopper-Pearson bounds on a rate from 0 to 1, each wrong with a chance of at most `alpha`. */
export function rateBounds(successes: number, trials: number, alpha = ALPHA): { low: number; high: number } {
  const failures = trials - successes;
  return {
    low: successes === 0 ? 0 : betaincinv(alpha, successes, failures + 1),
    high: failures === 0 ? 1 : betaincinv(1 - alpha, successes + 1, failures),
  };
}

/** Is the true rate at least `target`? No sample can prove a target of 1, so that one means "no failure was seen". */
export function judgeRate(successes: number, trials: number, target: number, alpha = ALPHA): Status {
  if (trials === 0) return "undecided";
  if (target >= 1) return successes === trials ? "held" : "broken";
  const { low, high } = rateBounds(successes, trials, alpha);
  if (low >= target) return "held";
  return high < target ? "broken" : "undecided";
}

/** How many trials without a failure show a rate of at least `target`: 299 for 0.99. */
export function cleanTrialsNeeded(target: number, alpha = ALPHA): number {
  return target >= 1 || target <= 0 ? 1 : Math.ceil(Math.log(alpha) / Math.log(target));
}
