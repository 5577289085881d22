import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../../app/core/errors.ts";
import type { Reading, WindowName } from "../../../app/core/kinds/service/events.ts";
import type { Run } from "./run.ts";
import { type Reader, readerFor } from "./signals.ts";

/** Samples the custom signals. A sample belongs to the window in which it began. */
export class Sampler {
  private readonly over = new AbortController();
  private window = new AbortController();
  private readonly readers: [name: string, read: Reader][];
  private readonly run: Run;
  private readonly onReading: (reading: Reading) => void;

  constructor(run: Run, onReading: (reading: Reading) => void) {
    this.run = run;
    this.onReading = onReading;
    this.readers = Object.entries(run.spec.signals).map(([name, signal]) => [
      name,
      readerFor(run, name, signal, this.over.signal),
    ]);
  }

  /** Samples until the next window opens, and resolves once its last sample is in. */
  async open(window: WindowName, durationMs: number): Promise<void> {
    this.close();
    this.window = new AbortController();
    const { signal: closed } = this.window;
    const { run } = this;
    const { place } = run;
    const { interval } = run.spec;
    const follow = async ([signal, read]: [string, Reader]) => {
      // Half a step in, so that the first sample sees this window and not the one before, and even a short one has one.
      for (let due = run.now() + Math.min(interval, durationMs) / 2; ; due = Math.max(due + interval, run.now())) {
        await sleep(Math.max(0, due - run.now()), undefined, { signal: closed }).catch(() => {});
        if (closed.aborted) return;
        const offset_ms = run.now();
        const result = await read().then(
          (value) => ({ value, error: null }),
          (error) => ({ value: null, error: messageOf(error) }),
        );
        if (this.over.signal.aborted || run.context.signal.aborted) return;
        const reading = { window, offset_ms, signal, ...result };
        run.record("signal.sampled", reading, place);
        this.onReading(reading);
      }
    };
    await Promise.all(this.readers.map(follow));
  }

  close(): void {
    this.window.abort();
  }

  abort(): void {
    this.close();
    this.over.abort();
  }
}
