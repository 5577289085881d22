import { setTimeout as sleep } from "node:timers/promises";
import type { ProcessInfo } from "./table.ts";

export const GRACE_MS = 10_000;
/** Only a process that is stuck in the kernel, or is another user's, outlasts SIGKILL for this long. */
const GIVE_UP_MS = 5_000;

export function signalAll(processes: readonly ProcessInfo[], signal: NodeJS.Signals): void {
  for (const { pid, name } of processes) {
    // Signalling bubblewrap kills what is inside it before any handler can run.
    if (name === "bwrap" && signal !== "SIGKILL") continue;
    try {
      process.kill(pid, signal);
    } catch {
      // It ended meanwhile, or is not ours to signal, and then shows as a survivor.
    }
  }
}

/** Signals each process once, kills what is left after the grace, and resolves to those that would not die. */
export async function terminate(
  members: () => ProcessInfo[],
  signal: NodeJS.Signals,
  graceMs: number,
): Promise<ProcessInfo[]> {
  const killAt = performance.now() + graceMs;
  let signalled = new Set<number>();
  for (let pause = 2; ; pause = Math.min(pause * 2, 50)) {
    const left = members();
    const now = performance.now();
    if (left.length === 0 || now > killAt + GIVE_UP_MS) return left;
    if (now >= killAt) signalAll(left, "SIGKILL");
    // What a child starts while it shuts down is part of its clean-up, until the child is gone.
    else if (!left.some(({ pid, name }) => signalled.has(pid) && name !== "bwrap")) {
      signalled = new Set(left.map(({ pid }) => pid));
      signalAll(left, signal);
      signalAll(left, "SIGCONT");
    }
    await sleep(pause);
  }
}
