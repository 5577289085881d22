import type { Status } from "../core/blocks.ts";
import type { Outcome } from "../core/outcome.ts";
import type { Source } from "../core/plan.ts";

export type Tone = Status | "neutral";

/** How a run stands, in a word or two and a colour. */
export interface Standing {
  label: string;
  tone: Tone;
}

export const MARKS: Record<Tone, string> = { held: "✓", broken: "✗", undecided: "?", neutral: "•" };

const STANDINGS: Record<Outcome, Standing> = {
  error: { label: "Error", tone: "broken" },
  interrupted: { label: "Interrupted", tone: "undecided" },
  aborted: { label: "Aborted", tone: "broken" },
  "probe-error": { label: "Probe error", tone: "undecided" },
  "baseline-not-met": { label: "Baseline not met", tone: "undecided" },
  deviated: { label: "Deviated", tone: "broken" },
  "not-exercised": { label: "Not exercised", tone: "undecided" },
  undecided: { label: "Undecided", tone: "undecided" },
  passed: { label: "Passed", tone: "held" },
};

interface Ending {
  outcome: Outcome;
  conclusive: boolean;
  exit_code: number;
  dry_run?: boolean;
}

/** Green is kept for a pass that was proven and left nothing behind. */
export function standingOf({ outcome, conclusive, exit_code, dry_run }: Ending): Standing {
  if (dry_run) return { label: "Dry run", tone: "neutral" };
  if (outcome === "passed" && exit_code === 1) return { label: "Passed, not cleaned up", tone: "broken" };
  if (outcome === "passed" && !conclusive) return { label: "Passed, not conclusive", tone: "undecided" };
  return STANDINGS[outcome];
}

export const formatTime = (time: string | number): string =>
  `${new Date(time).toISOString().slice(0, 19).replace("T", " ")} UTC`;

export function formatSource(source: Source): string {
  if (source.type === "none") return "no repository: an empty working folder";
  const folder = source.folder && `, in ${source.folder}`;
  if (source.type === "git") return `${source.repository} at ${source.commit.slice(0, 12)}${folder}`;
  return `local files${source.digest ? `, digest ${source.digest.slice(0, 12)}` : ""}${folder}`;
}

// Controls, the marks that reorder or hide text, and code points that XML forbids.
const UNSAFE = /[^\P{Cc}\n\t]|[\p{Cs}\p{Bidi_Control}\u2028\u2029\ufffe\uffff]/gu;
// biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes start with one
const COLOUR = /\x1b\[[\d;]{0,40}m/g;

/**
 * Spells out characters that would act rather than show, so that nothing can hide part of a command from its approver.
 * Line breaks and tabs stay.
 */
export const visible = (text: string): string =>
  text.replaceAll("\r\n", "\n").replace(UNSAFE, (char) => {
    const code = char.charCodeAt(0);
    return code < 256 ? `\\x${code.toString(16).padStart(2, "0")}` : `\\u${code.toString(16).padStart(4, "0")}`;
  });

/** Captured output, where colour codes are only noise. */
export const logText = (text: string): string => visible(text.replace(COLOUR, "")).trimEnd();

/** A message's first line, and the output or excerpt that it quotes after that. */
export function splitMessage(message: string): [first: string, quoted: string] {
  const [first = "", ...rest] = message.split("\n");
  return [first, rest.join("\n").trimEnd()];
}

export const oneLine = (text: string): string => visible(text).replace(/[\n\t]+/g, " ");
