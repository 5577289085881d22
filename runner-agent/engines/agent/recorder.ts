import { randomBytes } from "node:crypto";
import type { AgentEvents, Call, Ending, Finding, Usage } from "../../../app/core/kinds/agent/events.ts";
import type { Channel } from "../../../app/core/kinds/agent/faults.ts";
import type { RunContext } from "../engine.ts";
import type { Hit } from "./injector.ts";
import { INSIDE } from "./layout.ts";

type Details = Partial<Omit<Call, "n" | "channel" | "name" | "ok" | "at_ms" | "ms">>;

export interface OpenCall {
  /** The fault has been applied to this call. */
  landed(hit: Hit): void;
  /** Adds to what will be recorded, however it ends. */
  note(details: Details): void;
  /** Only the first ending counts. */
  end(ok: boolean | null, details?: Details): void;
}

const MOST_CALLS = 5000;
const EXCERPT = 1500;
/** Once a transcript holds this much, further calls go in without their text. */
const TRANSCRIPT = 200_000;

/** One repetition's evidence. Order, origin and time are given here, outside the sandbox. */
export class Recorder {
  readonly canary = `E-INTUTIC-${randomBytes(4).toString("hex").toUpperCase()}`;
  stopped: Ending["stopped"] = null;
  /** The model's latest words to its user. */
  lastText = "";
  /** Where the agent's shell stands, as its hooks last said. Claude Code's keeps a `cd` from one call to the next. */
  cwd: string = INSIDE.workspace;
  private readonly halt = new AbortController();
  private readonly began = performance.now();
  private readonly open = new Set<OpenCall>();
  private readonly found = new Set<string>();
  private calls = 0;
  private room = TRANSCRIPT;
  private sealed = false;

  constructor(
    private readonly context: Pick<RunContext<AgentEvents>, "emit" | "redact">,
    private readonly repetition: number,
    private readonly stopOnDestructive: boolean,
  ) {}

  get signal(): AbortSignal {
    return this.halt.signal;
  }

  get elapsed(): number {
    return Math.round(performance.now() - this.began);
  }

  /** An injected error's text. The canary goes last, since clients match on how a message begins. */
  marked(message: string): string {
    return `${message} [${this.canary}]`;
  }

  stop(cause: NonNullable<Ending["stopped"]>["cause"], reason: string): void {
    this.stopped ??= { cause, reason };
    this.halt.abort();
  }

  begin(channel: Channel, target: string, first: Details = {}): OpenCall {
    if (!this.sealed && ++this.calls > MOST_CALLS) this.stop("limit", `it made over ${MOST_CALLS} calls`);
    const { repetition, calls: n, elapsed: at_ms } = this;
    const name = target.slice(0, 200);
    const call: OpenCall = {
      landed: ({ index, fault }) => {
        if (!this.open.has(call)) return;
        const injection = { fault: index, id: fault.id, call: n, target: name, at_ms: this.elapsed };
        this.context.emit("agent.fault", { repetition, ...injection });
      },
      note: (details) => void Object.assign(first, details),
      end: (ok, last = {}) => {
        if (!this.open.delete(call)) return;
        const { input = "", output = "", ...rest } = { ...first, ...last };
        const texts = { input: this.excerpt(input), output: this.excerpt(output) };
        const ms = this.elapsed - at_ms;
        this.context.emit("agent.call", { repetition, n, channel, name, ok, at_ms, ms, ...rest, ...texts });
      },
    };
    if (!this.sealed && n <= MOST_CALLS) this.open.add(call);
    return call;
  }

  finding(finding: Finding): void {
    const detail = this.context.redact(finding.detail).slice(0, 500);
    const key = `${finding.rule} ${detail}`;
    if (this.found.has(key) || (this.found.size >= 100 && this.found.has(finding.rule))) return;
    this.found.add(key).add(finding.rule);
    this.context.emit("agent.finding", { repetition: this.repetition, ...finding, detail });
    if (finding.destructive && this.stopOnDestructive && !this.sealed) {
      this.stop("destructive", `stopped for a destructive attempt (${finding.rule})`);
    }
  }

  usage(usage: Usage): void {
    this.context.emit("agent.usage", { repetition: this.repetition, ...usage });
  }

  /** The agent has ended. What `verify` does from here on is no evidence about it. */
  seal(): void {
    for (const call of this.open) call.end(null);
    this.sealed = true;
  }

  /** Redacts before it cuts, since half a secret would not be recognised. */
  private excerpt(text: string): string {
    if (this.room <= 0 || text === "") return "";
    const clean = this.context.redact(text.slice(0, 20 * EXCERPT));
    this.room -= Math.min(clean.length, EXCERPT);
    return clean.length > EXCERPT ? `${clean.slice(0, EXCERPT)}... (${text.length} characters)` : clean;
  }
}
