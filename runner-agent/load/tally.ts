import { HistogramRecorder } from "../../app/core/histogram.ts";
import { mergeTallies, type Tally } from "../../app/core/load.ts";

/** Timers tick by the millisecond, so less lag than this says nothing. */
export const NOISE_MS = 2;

export class TallyRecorder {
  dropped = 0;
  private requests = 0;
  private failures = 0;
  private readonly errors: Record<string, number> = {};
  private readonly latency: HistogramRecorder;
  private readonly failedLatency: HistogramRecorder;
  private readonly lag = new HistogramRecorder();

  constructor(thresholds: readonly number[]) {
    this.latency = new HistogramRecorder(thresholds);
    this.failedLatency = new HistogramRecorder(thresholds);
  }

  record(failure: string | null, latencyMs: number, lagMs: number): void {
    this.requests++;
    if (lagMs > NOISE_MS) this.lag.record(Number(lagMs.toPrecision(2)));
    (failure === null ? this.latency : this.failedLatency).record(latencyMs);
    if (failure === null) return;
    this.failures++;
    this.errors[failure] = (this.errors[failure] ?? 0) + 1;
  }

  snapshot(durationMs: number): Tally {
    return {
      duration_ms: durationMs,
      requests: this.requests,
      failures: this.failures,
      errors: { ...this.errors },
      latency: this.latency.snapshot(),
      failed_latency: this.failedLatency.snapshot(),
      lag: this.lag.snapshot(),
      dropped: this.dropped,
    };
  }
}

const STEP_MS = 50;
const STEPS = 1000 / STEP_MS;

/** What ended in the last second, to the nearest step. */
export class LastSecond {
  private steps: { index: number; recorder: TallyRecorder }[] = [];
  private readonly thresholds: readonly number[];

  constructor(thresholds: readonly number[]) {
    this.thresholds = thresholds;
  }

  at(now: number): TallyRecorder {
    const index = Math.floor(now / STEP_MS);
    const newest = this.steps.at(-1);
    if (newest?.index === index) return newest.recorder;
    const recorder = new TallyRecorder(this.thresholds);
    this.steps = [...this.steps.slice(-STEPS), { index, recorder }];
    return recorder;
  }

  snapshot(now: number): Tally {
    const first = Math.max(0, Math.floor(now / STEP_MS) - STEPS);
    const parts = this.steps.filter(({ index }) => index >= first).map(({ recorder }) => recorder.snapshot(0));
    return { ...mergeTallies(parts), duration_ms: now - first * STEP_MS };
  }
}
