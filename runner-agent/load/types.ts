import type { LoadSample, Tally } from "../../app/core/load.ts";

export interface LoadRequest {
  /** http or https. Redirects are not followed. */
  url: string;
  /** GET by default. */
  method?: string;
  headers?: Record<string, string>;
  body?: string;
  /** Its share of the mix; 1 by default. */
  weight?: number;
  /** What a success is: by default any status under 400, with any body. A body that does not fit is `wrong-body`. */
  expect?: { status?: number[]; contains?: string[]; lacks?: string[] };
}

export interface LoadOptions {
  requests: LoadRequest[];
  /** Requests a second, evenly spaced, however slow the replies. */
  rate: number;
  /** From when a request was due until the last byte of its reply. */
  timeoutMs: number;
  seed: number;
  /** The latencies that predicates ask about, so that counts within them are exact. */
  thresholds?: number[];
  /** Past this many at once, a request is dropped and counted. */
  maxConnections?: number;
  /** A certificate authority in PEM, in place of the default ones. */
  ca?: string;
  /** Called in order of time for every slice of every window, once all of its requests have ended. */
  onSample?(sample: LoadSample): void;
}

export interface WindowOptions {
  /** The length of a slice; 1000 by default. A sequential test wants shorter ones. */
  sampleMs?: number;
  /** As the load's own `onSample`, and after it, for this window only. */
  onSample?(sample: LoadSample): void;
}

/** The requests due from its opening until the next window's, or the end of the load. */
export interface LoadWindow {
  readonly name: string;
  /** When it opened, counted from the start of the load. */
  readonly offsetMs: number;
  /** Its total, once it is closed and all of its requests have ended. Never rejects. */
  readonly done: Promise<Tally>;
  /** What has ended so far. Fast requests end first, so it flatters; samples do not. */
  tally(): Tally;
}

export interface Load {
  /** The window that is open. The first is `warmup`. */
  readonly current: LoadWindow;
  /** Closes the open window and opens another, at this instant. */
  window(name: string, options?: WindowOptions): LoadWindow;
  /** The requests that ended in the last second, whenever they were due. */
  recent(): Tally;
  /** Milliseconds since the load started. */
  elapsed(): number;
  /** Closes the open window, and waits for the requests under way: at most the timeout. */
  stop(): Promise<void>;
  /** Ends now. Requests under way are cut and not counted; every sample is delivered and every `done` resolves. */
  abort(): void;
}
