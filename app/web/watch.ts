import type { EventOf, Fact } from "../core/events.ts";
import { byId, type Client, read } from "./api.ts";

/** Each page is two queries, and a Worker may make 50. What is left is read at the next look. */
const MOST_PAGES = 12;
const MOST_WATCHED = 16;
/** Longer than the slowest refresh, so a run is forgotten only when nobody is looking. */
const FORGET_MS = 60_000;

interface Watched {
  events: EventOf[];
  /** The number of the last event that was read. */
  after: number;
  seenAt: number;
}

/** Stored events never change, so all who watch a run share them. The longest unseen comes first. */
const watched = new Map<string, Watched>();

function remembered(id: string): Watched {
  const seenAt = Date.now();
  const run = Object.assign(watched.get(id) ?? { events: [], after: 0 }, { seenAt });
  watched.delete(id);
  for (const [other, earlier] of watched) {
    if (watched.size >= MOST_WATCHED || earlier.seenAt < seenAt - FORGET_MS) watched.delete(other);
  }
  watched.set(id, run);
  return run;
}

/** A live run's events, reading only what is new. Captured output is left out, as the live page shows none. */
export async function watchEvents(api: Client, id: string): Promise<{ events: EventOf[]; caughtUp: boolean }> {
  const run = remembered(id);
  for (let page = 0; page < MOST_PAGES; page++) {
    const query = { after: run.after, limit: 10_000 };
    const { events, next, done } = await read(api.runs[":id"].events.$get({ ...byId(id), query }));
    // Another look at this run may have read the same page meanwhile.
    for (const event of events as Fact[] as EventOf[]) {
      if (event.seq > run.after && event.type !== "output") run.events.push(event);
    }
    run.after = Math.max(run.after, next);
    if (done || events.length === 0) return { events: run.events, caughtUp: true };
  }
  return { events: run.events, caughtUp: false };
}

export const forgetEvents = (id: string) => watched.delete(id);
