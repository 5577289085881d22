import type { JudgedWindow, Reading, WindowName } from "../../../app/core/kinds/service/events.ts";
import { summarise } from "../../../app/core/kinds/service/narrate.ts";
import { isSampled, type OwnLoad } from "../../../app/core/kinds/service/spec.ts";
import { judgeWindow } from "../../../app/core/kinds/service/window.ts";
import { isPercentile, type LoadSample } from "../../../app/core/load.ts";
import { type Load, startLoad } from "../../load/load.ts";
import { Guard } from "./guard.ts";
import { keepLoading } from "./load-command.ts";
import { cannotStart, type Run } from "./run.ts";
import { Sampler } from "./sampler.ts";

const GUARD_MS = 100;

export interface Watch {
  /** The length of a slice of the load; a second by default. */
  sampleMs?: number;
  /** Called after each slice and each reading of the window is recorded. */
  onEvidence?(sample: LoadSample | null): void;
  /** Once it aborts, what still comes in is recorded, but not as part of this window. */
  cut?: AbortSignal;
}

/** Drives the load and samples the signals, window by window, and minds the stop rules. */
export class Meter {
  readonly guard: Guard;
  private readonly run: Run;
  private readonly sampler: Sampler;
  private load: Load | null = null;
  /** When the load started, on the run's clock. */
  private loadStart = 0;
  private command: ReturnType<typeof keepLoading> | null = null;
  private timer: NodeJS.Timeout | undefined;
  private onReading: (reading: Reading) => void = () => {};

  constructor(run: Run) {
    this.run = run;
    this.guard = new Guard(run);
    this.sampler = new Sampler(run, (reading) => {
      this.guard.read(reading);
      this.onReading(reading);
    });
  }

  /** Starts the load if it is off, and warms up. */
  async start(): Promise<void> {
    const { run } = this;
    const { load, windows } = run.spec;
    if (!load || this.load || this.command) return;
    if ("command" in load) this.command = keepLoading(run, load);
    else this.startOwn(load);
    void this.open("warmup", windows.warmup);
    await run.wait(windows.warmup);
  }

  /** Closes the open window and opens this one. Resolves when this one is closed in turn, and its evidence is in. */
  open(window: WindowName, durationMs: number, { sampleMs, onEvidence, cut }: Watch = {}): Promise<unknown> {
    const { run, loadStart } = this;
    const { place } = run;
    run.record("window.opened", { window, offset_ms: run.now() });
    this.onReading = (reading) => reading.window === window && onEvidence?.(null);
    const onSample = (sample: LoadSample) => {
      const placed = { ...sample, window: cut?.aborted ? "settle" : window, offset_ms: loadStart + sample.offset_ms };
      run.record("load.sampled", placed, place);
      if (!cut?.aborted) onEvidence?.(placed);
    };
    return Promise.all([this.load?.window(window, { sampleMs, onSample }).done, this.sampler.open(window, durationMs)]);
  }

  /** Opens a window that is not judged, to close the one before. */
  settle(): void {
    void this.open("settle", this.run.spec.interval);
  }

  /** Records that all of a window's evidence is in. */
  closed(window: JudgedWindow, early = false): void {
    const { run } = this;
    const stage = run.evidence.at(run.place);
    const figures = judgeWindow(run.spec, { ...stage, closed: { [window]: { early } } }, window);
    run.record("window.closed", { window, early, summary: summarise(figures, Object.keys(run.spec.signals)) });
  }

  /** A load command that fails before any fault is a mistake in the study, and not a finding. */
  checkCommand(): void {
    const failure = this.command?.failure();
    if (failure) throw cannotStart("load-failed", `Before any fault, the load command ${failure}`);
  }

  /** Ends the load, and waits for the requests under way. */
  async stop(): Promise<void> {
    clearInterval(this.timer);
    this.sampler.close();
    await this.run.during(Promise.all([this.load?.stop(), this.command?.stop()]));
    this.load = this.command = null;
  }

  async abort(): Promise<void> {
    clearInterval(this.timer);
    this.sampler.abort();
    this.load?.abort();
    await this.command?.stop();
  }

  private startOwn({ requests, rate, timeout }: OwnLoad): void {
    const { run } = this;
    const { spec, values } = run;
    const latencies = [...spec.steady_state, ...spec.stop_when].filter(({ signal }) => isPercentile(signal));
    const load = startLoad({
      requests: requests.map(({ url, ...request }) => {
        const { body, ...rest } = values.within(request);
        return { ...rest, url: run.target(url), body: typeof body === "string" ? body : JSON.stringify(body) };
      }),
      rate,
      timeoutMs: timeout,
      seed: run.context.seed,
      thresholds: latencies.map(({ threshold }) => threshold),
    });
    this.load = load;
    this.loadStart = run.now() - Math.round(load.elapsed());
    if (spec.stop_when.some((rule) => !isSampled(spec, rule))) {
      this.timer = setInterval(() => this.guard.watch(load.recent()), GUARD_MS);
    }
  }
}
