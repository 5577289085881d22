import { type Flight, Flights } from "./flights.ts";
import { Pool } from "./pool.ts";
import { type EncodedRequest, encodeRequest, weightedDraw } from "./requests.ts";
import { LastSecond, NOISE_MS } from "./tally.ts";
import type { Slice } from "./timeline.ts";
import type { LoadOptions } from "./types.ts";

/** Well inside Linux's 28,000 ephemeral ports, which a proxy on the same machine also draws on. */
const MAX_CONNECTIONS = 10_000;

/** This machine ran out of something; the service never saw the request. */
const OUR_FAILURES = new Set(["EMFILE", "ENFILE", "EADDRNOTAVAIL", "ENOBUFS", "ENOMEM"]);
const CUT = "cut";

/** Sends requests, and records how each one ends. */
export class Sender {
  readonly flights = new Flights();
  readonly lastSecond: LastSecond;
  private readonly pools = new Map<string, Pool>();
  private readonly draw: () => { request: EncodedRequest; pool: Pool };
  private readonly options: LoadOptions;
  private readonly now: () => number;
  /** The last turn of the clock, how late it came, and when the next is expected. */
  private turn = { at: 0, late: 0, next: 0 };

  constructor(options: LoadOptions, now: () => number) {
    this.options = options;
    this.now = now;
    this.lastSecond = new LastSecond(options.thresholds ?? []);
    const routes = options.requests.map(encodeRequest).map((request) => {
      const pool = this.pools.get(request.url.origin) ?? new Pool(request.url, options.ca);
      this.pools.set(request.url.origin, pool);
      return { request, pool };
    });
    const weights = options.requests.map(({ weight = 1 }) => weight);
    this.draw = weightedDraw(routes, weights, options.seed);
  }

  send(due: number, slice: Slice): void {
    if (this.flights.size >= (this.options.maxConnections ?? MAX_CONNECTIONS)) {
      this.drop(slice, 1);
      return;
    }
    const { request, pool } = this.draw();
    const connection = pool.take(performance.now());
    const flight = this.flights.add(due, this.now() - due, slice, connection);
    connection.send(request, (failure) => this.ended(flight, failure));
  }

  drop(slice: Slice, count: number): void {
    slice.recorder.dropped += count;
    this.lastSecond.at(this.now()).dropped += count;
  }

  /** Notes a turn of the clock, and times out what was overdue at the one before: its reply has had a chance to be read. */
  turned(at: number, next: number): void {
    const overdue = this.turn.at - this.options.timeoutMs;
    while (this.flights.oldest && this.flights.oldest.due < overdue) this.flights.oldest.connection.close("timeout");
    this.turn = { at, late: at - this.turn.next, next };
  }

  close(): void {
    while (this.flights.oldest) this.flights.oldest.connection.close(CUT);
    for (const pool of this.pools.values()) pool.closeIdle(Infinity);
  }

  private ended(flight: Flight, cause: string | null): void {
    this.flights.remove(flight);
    if (cause === CUT) return;
    if (cause !== null && OUR_FAILURES.has(cause)) {
      this.drop(flight.slice, 1);
      return;
    }
    const now = this.now();
    const { timeoutMs } = this.options;
    const failure = now - flight.due > timeoutMs ? "timeout" : cause;
    const latency = Math.min(now - flight.due, timeoutMs);
    // While this process stood still, the reply may have been waiting to be read.
    const stalled = cause === "timeout" ? 0 : Math.max(this.turn.late, now - this.turn.next);
    const lag = Math.min(latency, flight.lag + (stalled > NOISE_MS ? stalled : 0));
    flight.slice.recorder.record(failure, latency, lag);
    this.lastSecond.at(now).record(failure, latency, lag);
  }
}
