// One interpreter for the whole run, started at the first call. Extensions keep state in their modules.
import { cpSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Duplex } from "node:stream";
import type { PythonRuntime } from "../../../../app/core/kinds/experiment/file.ts";
import type { Values } from "../../../../app/core/kinds/experiment/values.ts";
import type { Interruption } from "../../../../app/core/outcome.ts";
import { packageFile } from "../../../paths.ts";
import type { Child } from "../../../process/child.ts";
import { undoMark } from "../../../process/family.ts";
import { relayed } from "../../../process/spawn.ts";
import { GRACE_MS } from "../../../process/terminate.ts";
import type { UndoContext } from "../../engine.ts";
import { prepareRuntime, runtimeRefusal } from "./runtime.ts";

export interface Place {
  host: Pick<UndoContext, "spawn" | "scratch">;
  cwd: string;
  env: Record<string, string>;
  interrupt(cause: Interruption): void;
}

interface Failure {
  message: string;
  trace?: string[];
  /** It raised `InterruptExecution` or called `sys.exit`, with this reason. */
  interrupt?: string;
}

interface Reply {
  id?: number;
  value?: unknown;
  judged?: unknown;
  /** What a hook changed of the things that it was offered. */
  changed?: Values;
  error?: Failure;
  /** Changes to the environment. Null removes a variable. */
  env?: Record<string, string | null>;
  /** Unasked: user code sent this signal to its own process, which is how it asks the run to end. */
  signal?: string;
}

export class PythonError extends Error {
  readonly trace: string[];
  readonly interrupts: boolean;
  readonly reason: string | null;

  constructor({ message, trace = [`${message}\n`], interrupt }: Failure) {
    super(message);
    [this.trace, this.interrupts, this.reason] = [trace, interrupt !== undefined, interrupt || null];
  }
}

export interface CallOptions {
  signal?: AbortSignal;
  /** How long the call may go on after the signal. */
  patienceMs?: number;
  background?: boolean;
  undo?: boolean;
}

/** A thread that is blocked in a system call takes its exception when that returns, and does nothing more. */
const THREAD_GRACE_MS = 500;

export class Python {
  private helper?: Promise<{ child: Child; send(message: object): void }>;
  private readonly waiting = new Map<number, (reply: Reply) => void>();
  private calls = 0;
  private signalled = false;

  constructor(
    private readonly runtime: PythonRuntime | null,
    private readonly place: Place,
  ) {}

  /** Throws a `Refusal` if the runtime cannot be prepared. After a crash it starts another interpreter. */
  start(signal?: AbortSignal) {
    this.helper ??= this.launch(signal).catch((error) => {
      this.helper = undefined;
      throw error;
    });
    return this.helper;
  }

  async call(request: Values, { signal, patienceMs = 0, background = false, undo }: CallOptions = {}): Promise<Reply> {
    const { child, send } = await this.start(patienceMs ? undefined : signal);
    if (!patienceMs) signal?.throwIfAborted();
    const id = ++this.calls;
    let timer: NodeJS.Timeout | undefined;
    const abandon = () => {
      // What the call has started hears of the run's end once, as any other child does.
      if (signal?.reason?.kind && !patienceMs && !this.signalled) {
        this.signalled = true;
        child.kill(relayed(signal.reason));
      }
      send({ op: "abandon", id });
      const giveUp = background
        ? () => this.settle({ id, error: { message: "It was abandoned." } })
        : () => child.stop("SIGKILL");
      timer = setTimeout(giveUp, background ? THREAD_GRACE_MS : GRACE_MS);
    };
    const onAbort = () => {
      timer = setTimeout(abandon, patienceMs);
    };
    if (signal?.aborted) onAbort();
    else signal?.addEventListener("abort", onAbort);
    const reply = await new Promise<Reply>((resolve) => {
      this.waiting.set(id, resolve);
      send({ ...request, id, background, mark: undo && undoMark(child.process.pid ?? 0) });
    });
    clearTimeout(timer);
    signal?.removeEventListener("abort", onAbort);
    if (reply.error) throw new PythonError(reply.error);
    return reply;
  }

  async close(): Promise<void> {
    const helper = await this.helper?.catch(() => undefined);
    (helper?.child.process.stdio[3] as Duplex | undefined)?.end();
    // It ends itself well within this, unless native code holds the interpreter.
    const timer = setTimeout(() => helper?.child.process.kill("SIGKILL"), GRACE_MS);
    await helper?.child.exited;
    clearTimeout(timer);
  }

  private settle(reply: Reply): void {
    const { env, interrupt } = this.place;
    for (const [name, value] of Object.entries(reply.env ?? {})) {
      if (value === null) delete env[name];
      else env[name] = value;
    }
    if (reply.signal) interrupt({ kind: "signal", name: reply.signal, reason: "Python code asked the run to end" });
    this.waiting.get(reply.id ?? -1)?.(reply);
    this.waiting.delete(reply.id ?? -1);
  }

  private async launch(signal?: AbortSignal) {
    const { host, cwd, env } = this.place;
    const { python, site } = await prepareRuntime(this.runtime, this.place, signal);
    // A sandbox shows the scratch folder, and maybe not this package.
    const folder = mkdtempSync(join(host.scratch, "python-"));
    cpSync(packageFile("runner-agent/engines/experiment/python/shakedown_helper"), join(folder, "shakedown_helper"), {
      recursive: true,
    });
    const run = [python, "-u", join(folder, "shakedown_helper"), site];
    const child = host.spawn({ name: "python", run, cwd, env, cleanEnv: true, pipes: 1, role: "service" });
    const channel = child.process.stdio[3] as Duplex;
    const ready = new Promise<Reply>((resolve) => this.waiting.set(0, resolve));
    createInterface({ input: channel })
      .on("error", () => {})
      .on("line", (line) => this.settle(JSON.parse(line)));
    child.exited.then(({ code, signal: killer }) => {
      this.helper = undefined;
      const message = `Python ${killer ? `was ended by ${killer}` : `exited with ${code}`}. ${child.tail()}`.trim();
      for (const id of [...this.waiting.keys()]) this.settle({ id, error: { message } });
    });
    const { error } = await ready;
    if (error) throw runtimeRefusal(`This experiment needs python3 on PATH, version 3.8 or later. ${error.message}`);
    return { child, send: (message: object) => void channel.write(`${JSON.stringify(message)}\n`) };
  }
}
