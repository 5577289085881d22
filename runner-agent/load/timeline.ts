import { mergeTallies, type Tally } from "../../app/core/load.ts";
import { TallyRecorder } from "./tally.ts";
import type { LoadOptions, LoadWindow, WindowOptions } from "./types.ts";

/** The requests due from `from` up to `to`, in whole milliseconds since the load started. */
export interface Slice {
  window: Span;
  from: number;
  to: number;
  /** Sent and not yet ended. */
  open: number;
  recorder: TallyRecorder;
}

interface Span extends WindowOptions {
  handle: LoadWindow;
  /** Infinity while it is open. */
  end: number;
  /** Its slices cover the time up to here. */
  sliced: number;
  /** Of the slices that were delivered. */
  total: Tally;
  resolve(total: Tally): void;
}

/** Cuts time into windows and slices, and delivers each in order once it is complete. It keeps only unfinished ones. */
export class Timeline {
  private readonly windows: Span[] = [];
  private readonly slices: Slice[] = [];
  private readonly options: LoadOptions;
  private readonly now: () => number;

  constructor(options: LoadOptions, now: () => number) {
    this.options = options;
    this.now = now;
  }

  get finished(): boolean {
    return this.windows.length === 0;
  }

  /** Ends the open window at the next whole millisecond, which no request sent so far has reached. */
  close(): number {
    const last = this.windows.at(-1);
    if (!last) return 0;
    last.end = Math.min(last.end, Math.floor(this.now()) + 1);
    for (const slice of this.slices) if (slice.window === last) slice.to = Math.min(slice.to, last.end);
    return last.end;
  }

  open(name: string, options: WindowOptions = {}): LoadWindow {
    const offsetMs = this.close();
    let resolve = (_: Tally) => {};
    const done = new Promise<Tally>((settle) => {
      resolve = settle;
    });
    const belongs = (slice: Slice) => slice.window === span;
    const tally = () => ({
      ...mergeTallies([span.total, ...this.slices.filter(belongs).map(({ recorder }) => recorder.snapshot(0))]),
      duration_ms: Math.max(0, Math.min(span.end, this.now()) - offsetMs),
    });
    const handle = { name, offsetMs, done, tally };
    const span: Span = { ...options, handle, end: Infinity, sliced: offsetMs, total: mergeTallies([]), resolve };
    this.windows.push(span);
    return handle;
  }

  /** The slice of a request due at `due`, which lies before the end of the last window. */
  sliceAt(due: number): Slice {
    const newest = this.slices.at(-1);
    if (newest && due >= newest.from && due < newest.to) return newest;
    this.sliceThrough(due);
    return this.slices.find(({ to }) => due < to) as Slice;
  }

  /** Delivers what is complete, given that every request due before `sent` has been sent or dropped. */
  deliver(sent: number): void {
    this.sliceThrough(sent);
    for (let window = this.windows[0]; window; window = this.windows[0]) {
      const slice = this.slices[0];
      if (slice?.window === window) {
        if (slice.open > 0 || slice.to > sent) return;
        this.slices.shift();
        this.publish(slice);
      } else {
        if (window.end > sent) return;
        this.windows.shift();
        window.resolve(window.total);
      }
    }
  }

  private sliceThrough(time: number): void {
    for (const window of this.windows) {
      while (window.sliced <= time && window.sliced < window.end) {
        const from = window.sliced;
        window.sliced = Math.min(window.end, from + Math.max(1, Math.round(window.sampleMs ?? 1000)));
        const recorder = new TallyRecorder(this.options.thresholds ?? []);
        this.slices.push({ window, from, to: window.sliced, open: 0, recorder });
      }
    }
  }

  private publish({ window, from, to, recorder }: Slice): void {
    const sample = { window: window.handle.name, offset_ms: from, ...recorder.snapshot(to - from) };
    window.total = mergeTallies([window.total, sample]);
    this.options.onSample?.(sample);
    window.onSample?.(sample);
  }
}
