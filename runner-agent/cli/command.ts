import type { Flags, OptionSpec } from "../engines/engine.ts";

/** What `--help` shows. The code behind a command is loaded only when it is called. */
export interface CommandSpec {
  /** One or two words: `run`, `token create`. */
  name: string;
  /** As commander writes them: `<file>`, `[name]`. */
  args?: string[];
  summary: string;
  example: string;
  options?: OptionSpec[];
  /** The heading that `--help` lists it under. */
  group?: string;
  hidden?: boolean;
  load(): Promise<{ default: Handler }>;
}

/** Returns the exit code. A thrown `Refusal` is printed as an error report, with its code. */
export type Handler = (call: { args: string[]; flags: Flags; out: Output }) => Promise<number>;

export interface Output {
  /** `--output agent`. */
  agent: boolean;
  /** The one thing that goes to stdout: `json` for an agent, `text` for a person. */
  result(json: unknown, text: string): void;
  /** A line on stderr. A transient one is shown on a terminal only, until the next; a detail, under `--verbose` only. */
  say(line: string, options?: { transient?: boolean; detail?: boolean }): void;
}
