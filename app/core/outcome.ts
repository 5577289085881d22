import * as z from "zod";

/** In order of precedence: the first that applies is the run's outcome. */
export const OUTCOMES = [
  "error",
  "interrupted",
  "aborted",
  "probe-error",
  "baseline-not-met",
  "deviated",
  "not-exercised",
  "undecided",
  "passed",
] as const;
export type Outcome = (typeof OUTCOMES)[number];

export const EXIT_CODES: Record<Outcome, number> = {
  error: 1,
  interrupted: 1,
  aborted: 1,
  "probe-error": 2,
  "baseline-not-met": 2,
  deviated: 1,
  "not-exercised": 2,
  undecided: 2,
  passed: 0,
};

/** Sorts the outcome that takes precedence first. */
export const byPrecedence = (a: { outcome: Outcome }, b: { outcome: Outcome }): number =>
  OUTCOMES.indexOf(a.outcome) - OUTCOMES.indexOf(b.outcome);

/** A warning or a limitation. Its code is stable. */
export const Note = z.object({ code: z.string(), message: z.string() });
export type Note = z.output<typeof Note>;

export const Interruption = z.object({
  kind: z.enum(["signal", "cancel", "halt", "safeguard", "control", "lost-contact"]),
  name: z.string().nullable(),
  reason: z.string().nullable(),
});
export type Interruption = z.output<typeof Interruption>;

export const Cleanup = z.object({
  status: z.enum(["clean", "residue", "unknown"]),
  items: z.array(
    z.object({
      description: z.string(),
      status: z.enum(["undone", "failed", "unknown"]),
      message: z.string().nullable(),
    }),
  ),
});
export type Cleanup = z.output<typeof Cleanup>;
