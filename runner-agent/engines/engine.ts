import type { Document } from "../../app/core/document.ts";
import type { CommonEvents, EventOf } from "../../app/core/events.ts";
import type { Report } from "../../app/core/kind.ts";
import type { Interruption } from "../../app/core/outcome.ts";
import type { Plan } from "../../app/core/plan.ts";
import type { Child, Command } from "../process/child.ts";

/** The half of a kind that acts. It reports facts, and never states a verdict. */
export interface Engine<Spec = unknown, Events = unknown> {
  /**
   * Runs the study. Throwing a `Refusal` gives `error`, and anything else `aborted`. When `context.signal` aborts, it
   * lifts its faults at once and returns or throws. However it ends, the runner then plays the ledger and ends the children.
   */
  run(spec: Spec, context: RunContext<Events>): Promise<void>;
  /** Plays one of this engine's ledger entries, maybe in a watchdog with no memory of the run. Throws on residue. */
  undo?(data: unknown, context: UndoContext<Events>): Promise<void>;
}

/** What a kind adds to the CLI, on the author's machine. */
export interface Frontend<Spec = unknown> {
  /** Turns the kind's flags into what is sent for freezing, reading files or live discovery as needed. */
  gather?(input: GatherInput): Promise<Gathered>;
  /** The part of `validate` that depends on this machine. Throws a `Refusal`. */
  check?(spec: Spec, folder: string): Promise<void>;
  /** Hears of the start and the end of `validate`, unless that is `--schema-only`. */
  onValidation?(news: ValidationNews): Promise<void>;
  /** Shapes the JSON that `validate` prints, where the kind has a format of its own. */
  validation?(result: Record<string, unknown>, document: Document | null): object;
  /** Shapes the report that `run` prints, a refusal's too, where the kind has a format of its own. */
  report?(report: Report, call: { source: string; flags: Flags }): Report;
  /** Shapes the lines of `--events-file`, where the kind has a format of its own. Called once for each run. */
  eventLines?(spec: Spec): (event: EventOf) => object[];
  /** After a run that this CLI waited for: writes further files, such as a journal. */
  afterRun?(input: { plan: Plan<Spec>; report: Report; events: readonly EventOf[]; flags: Flags }): Promise<void>;
}

export interface ValidationNews {
  stage: "started" | "completed" | "failed";
  document: Document;
  flags: Flags;
  error?: string;
  say(line: string): void;
}

/** Parsed command-line options, by their camel-case names. */
export type Flags = Record<string, unknown>;

export interface GatherInput {
  document: Document;
  /** The study file, or the URL that it came from. */
  path: string;
  flags: Flags;
  /** `validate` contacts nothing. */
  purpose: "validate" | "scope";
  /** The plan goes to a server. */
  remote: boolean;
  /** For anything that gathering creates and must remove. Played when gathering ends, or by the watchdog. */
  ledger: Ledger;
  /** Aborts on SIGINT or SIGTERM. */
  signal: AbortSignal;
  /** A line for the person, on stderr. */
  say(line: string): void;
}

export type Gathered =
  | { options?: Record<string, unknown>; discovery?: unknown }
  /** The flags asked for a listing and not a plan: print it and stop. */
  | { listing: { json: object; text: string } };

export interface UndoContext<Events = unknown> {
  /** The study file's folder, where commands run. */
  folder: string;
  /** The root of the checkout, or `folder` outside a repository. */
  root: string;
  /** A private, empty folder, removed after the run. */
  scratch: string;
  /** True in a local run, which acts as the user; false on a team's runner. */
  local: boolean;
  /** The runner's `--mount` paths. Empty in a local run. */
  mounts: string[];
  /** Paths that no sandbox may show. */
  hidden: string[];
  /** What the plan and its children may see: the user's environment locally, a basic one plus `--allow-env` on a runner. */
  env: Record<string, string>;
  /** Redacts, numbers and spools a fact. `data` is plain JSON, under 1 MiB. */
  emit<Type extends keyof (Events & CommonEvents) & string>(type: Type, data: (Events & CommonEvents)[Type]): void;
  /** Resolves one of `plan.secrets`, and redacts it from then on. Undefined if it is not set. */
  secret(name: string): string | undefined;
  /** Redacts, from now on, a secret that was learnt during the run. */
  conceal(value: string): void;
  /** For text that leaves by another way than `emit`. */
  redact(text: string): string;
  /** Starts a child in its own process group. Nothing that it starts outlives the run. */
  spawn(command: Command): Child;
  /** Throws a `Refusal` unless the runner's policy lets our own proxies, load and probes reach this host. */
  allowTarget(host: string, port?: number): void;
}

export interface RunContext<Events = unknown> extends UndoContext<Events> {
  runId: string;
  studyId: string;
  plan: Plan;
  planHash: string;
  seed: number;
  /** The phrases consented to, beyond the study's own. */
  phrases: string[];
  /** Flags of a local `run` that leave the plan as it is, such as `--keep`, and its `source`. Empty on a team's runner. */
  flags: Flags;
  /** Aborts on a signal, a cancel, a halt, lost contact or `interrupt`. Its reason is the `Interruption`. */
  signal: AbortSignal;
  /** Stops the run. The first cause is the one reported. */
  interrupt(cause: Interruption): void;
  ledger: Ledger;
}

export type Undo =
  /** A shell command; exit 0 means undone. Secrets in it are kept out of events, and the ledger file is private. */
  | { type: "command"; command: string; env?: Record<string, string>; timeoutMs?: number }
  /** Passed to the engine's `undo`. Plain JSON. */
  | { type: "engine"; data: unknown };

export interface Ledger {
  /** Returns once the entry is on disk. Call it before doing the thing that it undoes. */
  record(description: string, undo: Undo): LedgerEntry;
}

export interface LedgerEntry {
  /** Undoes it now, at most once. `inPlace` replaces the recorded undo, for an engine that has live state at hand. Never throws. */
  play(inPlace?: () => Promise<void>): Promise<{ ok: boolean }>;
  /** Replaces the recorded undo, as when an id becomes known or a step is done. */
  update(undo: Undo): void;
  /** It turned out that there is nothing to undo. */
  discard(): void;
}

export interface OptionSpec {
  /** As commander writes it: `--port <number>`. */
  flags: string;
  help: string;
  /** It may be given several times, and arrives as a list. */
  repeat?: boolean;
  choices?: readonly string[];
  default?: string;
  required?: boolean;
  /** The heading that `--help` lists it under. */
  group?: string;
}

/** A kind's own option. Its file imports only types and constants, since every command loads it. */
export interface KindFlag extends OptionSpec {
  commands: ("validate" | "scope" | "run")[];
  /** It changes what executes, so `run STUDY` refuses it. */
  frozen: boolean;
}
