import type { Interruption } from "../../app/core/outcome.ts";
import type { Output } from "./command.ts";

const NAMES = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Turns the first signal into an abort, and keeps the process alive to clean up and report. */
export function stopSignal(out: Output): AbortSignal {
  const stop = new AbortController();
  for (const name of NAMES) {
    process.on(name, () => {
      out.say(stop.signal.aborted ? `Still stopping. To leave now: kill -9 ${process.pid}` : `${name}: stopping.`);
      stop.abort({ kind: "signal", name, reason: null } satisfies Interruption);
    });
  }
  return stop.signal;
}

/** Ctrl-Z would freeze a runner with its faults on, and nothing would lift them. */
export function refuseSuspension(out: Output): void {
  if (process.listenerCount("SIGTSTP") > 0) return;
  process.on("SIGTSTP", () => out.say("A run cannot be suspended, as its faults would stay on. Ctrl-C stops it."));
}

/** Aborts `ms` after `signal` does. */
export function graceAfter(signal: AbortSignal, ms: number): AbortSignal {
  const late = new AbortController();
  const start = () => setTimeout(() => late.abort(), ms).unref();
  if (signal.aborted) start();
  else signal.addEventListener("abort", start, { once: true });
  return late.signal;
}
