import type { Connection } from "./pool.ts";
import type { Slice } from "./timeline.ts";

/** A request that was sent and has not ended. */
export interface Flight {
  due: number;
  /** How long after `due` it was sent. */
  lag: number;
  slice: Slice;
  connection: Connection;
  older: Flight | null;
  newer: Flight | null;
}

/** A linked list in order of due time. All share one timeout, so only the oldest needs watching. */
export class Flights {
  oldest: Flight | null = null;
  size = 0;
  private newest: Flight | null = null;

  add(due: number, lag: number, slice: Slice, connection: Connection): Flight {
    const flight = { due, lag, slice, connection, older: this.newest, newer: null };
    if (this.newest) this.newest.newer = flight;
    else this.oldest = flight;
    this.newest = flight;
    this.size++;
    slice.open++;
    return flight;
  }

  remove({ older, newer, slice }: Flight): void {
    if (older) older.newer = newer;
    else this.oldest = newer;
    if (newer) newer.older = older;
    else this.newest = older;
    this.size--;
    slice.open--;
  }
}
