import type { ChildProcess } from "node:child_process";

export interface Command {
  /** Names its output in events and messages. */
  name: string;
  /** A string runs under `/bin/sh -c`; a list is a program and its arguments, with no shell. */
  run: string | readonly string[];
  /** Default: the study file's folder. */
  cwd?: string;
  /** Added to the run's environment. */
  env?: Record<string, string>;
  /** Give it `env` alone. */
  cleanEnv?: boolean;
  /** Written to its stdin, which is then closed. `true` leaves `process.stdin` open for the caller. */
  input?: string | true;
  /** Further two-way pipes, at `process.stdio[3]` onwards. */
  pipes?: number;
  /** Stops it after this long, and sets `timedOut`. */
  timeoutMs?: number;
  /** Stops it on abort. When the reason is a signal's `Interruption`, that signal is the one relayed. */
  signal?: AbortSignal;
  /** False keeps its output out of `output` events. It is still in `Exit`. */
  record?: boolean;
  /** The caller wraps it in a sandbox of its own, so the runner adds none. */
  ownSandbox?: boolean;
  /**
   * A `service` stays up while a killed runner's ledger is played, since an undo may need it. What an `undo` leaves
   * running when it exits, such as a restarted daemon, is the restored state: it alone outlives the run.
   */
  role?: "service" | "undo";
}

export interface Exit {
  /** Null when a signal ended it. 127 when the program could not be started, with the cause in `stderr`. */
  code: number | null;
  signal: NodeJS.Signals | null;
  timedOut: boolean;
  /** Not redacted. Each is capped at 1 MiB, with a marker. */
  stdout: string;
  stderr: string;
}

export interface Child {
  /** For its pipes. Signal it through `kill` and `stop`. */
  process: ChildProcess;
  /** Never rejects. */
  exited: Promise<Exit>;
  running(): boolean;
  /** Its last lines of output, redacted, for an error message. */
  tail(): string;
  /** The live processes that it consists of, with their `ps` state letter (`T` is stopped). */
  members(): { pid: number; name: string; state: string }[];
  /** Signals all of its processes. */
  kill(signal: NodeJS.Signals): void;
  /** Signals it once (SIGTERM by default), kills it after the grace (10 s), and resolves when all of it is gone. */
  stop(signal?: NodeJS.Signals, graceMs?: number): Promise<Exit>;
}
