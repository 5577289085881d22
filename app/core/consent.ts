import * as z from "zod";
import { gateRefusal } from "./errors.ts";
import type { Kind } from "./kind.ts";
import type { Scope } from "./scope.ts";

const DAY_MS = 864e5;

export const CONSENT_TYPES = ["phrase", "invocation", "standing", "extra"] as const;

export const ConsentRequest = z.strictObject({
  phrase: z.string().max(2000).optional(),
  invocation: z.literal(true).optional().describe("Local mode only: typing the command is the consent."),
  runs: z.int().min(1).max(1e6).optional().describe("Default: 1, and no limit for a standing consent."),
  expires_in_ms: z
    .int()
    .min(1)
    .max(366 * DAY_MS)
    .optional()
    .describe("Default: 24 hours, and 30 days for a standing consent."),
  branch: z
    .string()
    .regex(/^(?!-)(?!.*\.\.)[^\s\p{Cc}~^:?*[\\]{1,200}$/u, "not a branch name")
    .optional()
    .describe("Makes it a standing consent: it covers this plan at any commit on the branch."),
});
export type ConsentRequest = z.output<typeof ConsentRequest>;

export interface Terms {
  type: (typeof CONSENT_TYPES)[number];
  phrase: string | null;
  branch: string | null;
  /** Null is no limit. */
  runs: number | null;
  expires_in_ms: number;
}

/** What a request consents to. Refuses with gate 11 when it is no consent to this plan. */
export function termsOf(
  kind: Kind,
  { plan, plan_hash, consent_phrase }: Pick<Scope, "plan" | "plan_hash" | "consent_phrase">,
  { phrase, invocation, branch, runs, expires_in_ms }: ConsentRequest,
): Terms {
  const refuse = (message: string) => gateRefusal("consent", message);
  const once = { branch: null, runs: runs ?? 1, expires_in_ms: expires_in_ms ?? DAY_MS };
  if (kind.consent && (invocation || branch)) {
    throw refuse(`A study of kind ${plan.kind} needs its phrase for each run. Read the plan, then give --consent.`);
  }
  if (invocation) return { ...once, type: "invocation", phrase: null };
  if (phrase === undefined)
    throw refuse("A consent needs its `phrase`. `shakedown show STUDY` prints plan and phrase.");
  if (plain(phrase) === plain(consent_phrase)) {
    if (branch === undefined) return { ...once, type: "phrase", phrase: consent_phrase };
    const term = expires_in_ms ?? 30 * DAY_MS;
    return { type: "standing", phrase: consent_phrase, branch, runs: runs ?? null, expires_in_ms: term };
  }
  if (kind.consent?.acceptsExtra?.(plan, plan_hash, phrase.trim())) {
    return { ...once, type: "extra", phrase: phrase.trim(), runs: null };
  }
  throw refuse("That is not this plan's consent phrase. `shakedown show STUDY` prints plan and phrase.");
}

/** A phrase that was copied from a wrapped line, or typed on another keyboard, is the same phrase. */
const plain = (phrase: string) => phrase.normalize().replace(/\s+/g, " ").trim();
