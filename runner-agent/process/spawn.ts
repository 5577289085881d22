import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import type { Interruption } from "../../app/core/outcome.ts";
import type { capture } from "./capture.ts";
import type { Child, Command, Exit } from "./child.ts";
import { marked, markOf, type ProcessInfo, withDescendants } from "./table.ts";
import { GRACE_MS, signalAll, terminate } from "./terminate.ts";

/** How long to wait for the pipes of a child that has exited, which something it started may hold open for ever. */
const DRAIN_MS = 100;

export interface Launch {
  argv: readonly string[];
  cwd: string;
  env: Record<string, string>;
  mark: number;
  /** No older process can be one of ours. */
  since: number;
  output: ReturnType<typeof capture>;
}

/** The signal that a child gets when its run is stopped for this reason. */
export function relayed(reason: unknown): NodeJS.Signals {
  const cause = reason as Partial<Interruption> | undefined;
  return cause?.kind === "signal" && cause.name === "SIGINT" ? "SIGINT" : "SIGTERM";
}

export function startChild(command: Command, { argv, cwd, env, mark, since, output }: Launch): Child {
  const [program = "", ...args] = marked(mark, argv);
  const pipes = Array<"pipe">(2 + (command.pipes ?? 0)).fill("pipe");
  const stdio = [command.input === undefined ? ("ignore" as const) : ("pipe" as const), ...pipes];
  const child = spawn(program, args, { cwd, env, stdio, detached: true });
  // A child may exit without reading its input.
  child.stdin?.on("error", () => {});
  if (typeof command.input === "string") child.stdin?.end(command.input);

  const [stdout, stderr] = [output.follow(child.stdout), output.follow(child.stderr)];
  let timedOut = false;
  let stopping: Promise<Exit> | undefined;

  const running = () => child.pid !== undefined && child.exitCode === null && child.signalCode === null;
  // Once the leader is reaped its id may be anyone's, and only the mark is trusted.
  const members = (): ProcessInfo[] =>
    withDescendants(
      ({ pid, group, started }) =>
        started >= since && (((running() || started === 0) && group === child.pid) || markOf(pid) === mark),
    );
  const stop = (signal: NodeJS.Signals = "SIGTERM", graceMs = GRACE_MS) => {
    stopping ??= terminate(members, signal, graceMs).then((left) =>
      left.some(({ pid }) => pid === child.pid) ? exitOf(null, null) : exited,
    );
    return stopping;
  };
  const exitOf = (code: number | null, signal: NodeJS.Signals | null): Exit => ({
    code,
    signal,
    timedOut,
    stdout: stdout(),
    stderr: stderr(),
  });

  const onAbort = () => void stop(relayed(command.signal?.reason));
  const onTimeout = () => {
    timedOut = running();
    stop("SIGTERM", 2_000);
  };
  // Node fires a longer timer at once.
  const timer = command.timeoutMs ? setTimeout(onTimeout, Math.min(command.timeoutMs, 2 ** 31 - 1)) : undefined;

  const exited = new Promise<() => Exit>((resolve) => {
    child.on("error", ({ message }) => {
      const cause = existsSync(cwd) ? message : `the folder ${cwd} does not exist`;
      resolve(() => ({ ...exitOf(127, null), stderr: `Could not start ${command.name}: ${cause}\n` }));
    });
    child.on("close", (code, signal) => resolve(() => exitOf(code, signal)));
    child.on("exit", (code, signal) => {
      setTimeout(() => setImmediate(resolve, () => exitOf(code, signal)), DRAIN_MS);
    });
  }).then((exit) => {
    clearTimeout(timer);
    command.signal?.removeEventListener("abort", onAbort);
    return exit();
  });

  if (command.signal?.aborted) queueMicrotask(onAbort);
  else command.signal?.addEventListener("abort", onAbort, { once: true });

  return { process: child, exited, running, members, stop, tail: output.tail, kill: (s) => signalAll(members(), s) };
}
