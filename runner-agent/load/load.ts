import { Refusal } from "../../app/core/errors.ts";
import { Sender } from "./sender.ts";
import { Timeline } from "./timeline.ts";
import type { Load, LoadOptions } from "./types.ts";

export type { Load, LoadOptions, LoadRequest, LoadWindow, WindowOptions } from "./types.ts";

/** The clock turns at least this often, to time requests out and to notice a stall. */
const MAX_SLEEP_MS = 10;
/** Sent in one turn, so that replies are read while a backlog is worked off. */
const MAX_BURST = 128;
/** A request this stale is dropped: sending the whole backlog at once would be a spike that nobody asked for. */
const MAX_LAG_MS = 1000;

function check({ rate, timeoutMs, requests }: LoadOptions): void {
  const amounts = [rate, timeoutMs, requests.length, ...requests.map(({ weight = 1 }) => weight)];
  if (amounts.every((amount) => amount > 0 && Number.isFinite(amount))) return;
  const message = "The load needs at least one request, and a rate, a timeout and weights above zero.";
  throw new Refusal({ stage: "start", type: "invalid-load", message });
}

/**
 * Starts sending at once. The caller checks each target against the runner's policy first, and ends the load with
 * `stop` or `abort`.
 *
 *     const load = startLoad({ requests: [{ url }], rate: 300, timeoutMs: 1000, seed, onSample });
 *     const baseline = load.window("baseline");
 *     await sleep(3000);
 *     load.window("settle");
 *     const tally = await baseline.done;
 */
export function startLoad(options: LoadOptions): Load {
  check(options);
  const now = () => performance.now() - start;
  const sender = new Sender(options, now);
  const start = performance.now();
  const timeline = new Timeline(options, now);
  const dueAt = (index: number) => (index * 1e3) / options.rate;
  const maxLag = Math.min(MAX_LAG_MS, options.timeoutMs);
  let current = timeline.open("warmup");
  let next = 0;
  let end = Infinity;
  let timer: NodeJS.Timeout | undefined;

  function sendDue(time: number): void {
    for (let burst = 0; burst < MAX_BURST; burst++) {
      const due = dueAt(next);
      if (due > time || due >= end) return;
      const slice = timeline.sliceAt(due);
      if (time - due < maxLag) {
        sender.send(due, slice);
        next++;
      } else {
        const stale = Math.max(1, Math.floor(((Math.min(slice.to, time - maxLag) - due) * options.rate) / 1e3));
        sender.drop(slice, stale);
        next += stale;
      }
    }
  }

  function turn(): void {
    if (timeline.finished) return;
    const time = now();
    sendDue(time);
    const due = dueAt(next) < end ? dueAt(next) : Infinity;
    const sleep = Math.min(MAX_SLEEP_MS, Math.ceil(due - time), end === Infinity ? Infinity : 1);
    sender.turned(time, time + Math.max(0, sleep));
    if (sleep > 0) timer = setTimeout(turn, sleep);
    else setImmediate(turn);
    timeline.deliver(Math.min(time, due));
    if (timeline.finished) abort();
  }

  function abort(): void {
    clearTimeout(timer);
    end = timeline.close();
    sender.close();
    timeline.deliver(Infinity);
  }

  setImmediate(turn);
  return {
    get current() {
      return current;
    },
    window(name, windowOptions) {
      // After the end there is nothing more to count, and the last window's `done` still settles.
      if (end === Infinity) current = timeline.open(name, windowOptions);
      return current;
    },
    recent: () => sender.lastSecond.snapshot(now()),
    elapsed: now,
    async stop() {
      end = timeline.close();
      await current.done;
    },
    abort,
  };
}
