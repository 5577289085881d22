import type { Block } from "./blocks.ts";
import type { Document, ParseOptions } from "./document.ts";
import type { Failure, GATE } from "./errors.ts";
import type { EventOf } from "./events.ts";
import type { Cleanup, Interruption, Note, Outcome } from "./outcome.ts";
import type { Plan } from "./plan.ts";

/**
 * The pure half of a kind of study: a schema, gates and a judge. Its other half is an engine on the runner.
 * Hashing, consent, queueing, clean-up, exit codes and rendering are shared, and know a kind only through this.
 */
export interface Kind<Spec = unknown, Events = unknown, Sections extends object = object> {
  /** The report's `schema`, where it is not `shakedown/report/v1`. */
  reportSchema?: string;
  /** How its files are read, where that differs from strict YAML 1.2. */
  syntax?: ParseOptions;
  /** Validates a file and normalises it, so that one study written two ways gives one spec. Throws a `Refusal`. */
  freeze(input: StudyInput): Frozen<Spec>;
  /** Is it worth running? The first gate that fails stops scoping with its code. */
  gates(spec: Spec): { gates: Gate[]; limitations: Note[] };
  /** The plan in plain words, for whoever approves it. */
  describe(spec: Spec): Description;
  /** Where present, the phrase is the kind's own, and must always be typed: an invocation is never consent. */
  consent?: {
    phrase(plan: Plan<Spec>, planHash: string): string;
    /** Further phrases, each for a decision of its own. They reach the engine as `context.phrases`. */
    acceptsExtra?(plan: Plan<Spec>, planHash: string, phrase: string): boolean;
  };
  /** A study of this kind runs once and is then sealed (gate 13). */
  sealsAfterRun?: boolean;
  /** Must cope with any prefix of a run's events, even none: lost and live runs are judged too. */
  judge(spec: Spec, events: readonly EventOf<Events>[]): Judgement<Sections>;
  present(report: Report<Sections>): Block[];
  /** A line of live progress for this event, if it deserves one. A `transient` line is replaced by the next. */
  narrate(event: EventOf<Events>): { text: string; transient?: boolean; detail?: boolean } | null;
  /** What `compare` needs: the facts that two runs must share, and the figures that may differ. */
  measure(spec: Spec, report: Report<Sections>): { basis: Record<string, string>; measures: Measure[] };
  /** Are two unequal values of a fact in the basis still close enough to compare? */
  closeEnough?(fact: string, a: string, b: string): boolean;
}

export interface StudyInput {
  document: Document;
  /** `--var`. */
  vars: Record<string, string>;
  /** The kind's own flags that change what executes. Untrusted JSON: the kind validates it. */
  options: Record<string, unknown>;
  /** What the kind's engine gathered on the author's machine, or undefined. Untrusted JSON. */
  discovery: unknown;
}

export interface Frozen<Spec> {
  name: string;
  /** Plain JSON. */
  spec: Spec;
  /** See `Plan.secrets`. */
  secrets: string[];
  lock?: string;
  runs_on?: string[];
}

export interface Gate {
  name: string;
  passed: boolean;
  /** It stops nothing, but could not be shown to hold. Its message says why. */
  unverified?: true;
  /** What was checked or, on failure, what to supply next. */
  message: string;
  /** Decides the exit code on failure. */
  code: keyof typeof GATE;
}

export interface Description {
  hypothesis: string | null;
  /** What will run, in order, with every command in full. */
  steps: string[];
  /** What it reaches. */
  targets: string[];
  stop_rules: string[];
  /** Null when nothing in the plan bounds it. */
  worst_case_ms: number | null;
}

export interface Judgement<Sections> {
  /** From the kind's own evidence. A refusal, an interruption or a lost runner takes precedence over it. */
  outcome: Outcome;
  /** One sentence, with the numbers. */
  verdict: string;
  /** The fault provably landed, and was judged. */
  exposed: boolean;
  /** An inconclusive pass that claims nothing, such as a dry mode, still exits 0. */
  claimsNothing?: boolean;
  /** What the kind itself found left behind, beyond the undo ledger. */
  residue?: Cleanup["items"];
  warnings: Note[];
  /** Beyond those of the gates. */
  limitations: Note[];
  sections: Sections;
}

/** A figure with its noise. Two runs differ when their intervals do not overlap. */
export interface Measure {
  /** Matches it across runs, and names it to people. */
  name: string;
  better: "higher" | "lower";
  value: number;
  /** Null is an open end. */
  low: number | null;
  high: number | null;
  /** The figure in words, such as "survives 200 ms of database delay". */
  text: string;
}

export type Report<Sections extends object = object> = {
  schema: string;
  /** Null when the file could not be read far enough to tell. */
  kind: Plan["kind"] | null;
  name: string | null;
  study_id: string | null;
  run_id: string | null;
  plan_hash: string | null;
  outcome: Outcome;
  conclusive: boolean;
  verdict: string;
  exit_code: number;
  dry_run: boolean;
  seed: number | null;
  started_at: string | null;
  duration_ms: number | null;
  warnings: Note[];
  limitations: Note[];
  interrupted_by: Interruption | null;
  cleanup: Cleanup;
  error: Failure | null;
} & Sections;
