import type { Armed } from "../armed.ts";
import type { Call } from "../call.ts";
import type { Effect, Part, Piece } from "../effects/effect.ts";
import { held, PIECE_COST } from "./memory.ts";

export interface Queued extends Piece {
  /** The faults that were on when `due` and `effects` were worked out. */
  plannedFor: readonly Armed[] | null;
  effects: [Armed, Effect][];
  next: Queued | null;
}

const UNPLANNED: [Armed, Effect][] = [];

/** Pieces in the order that they came, charged to the memory budget. */
export class Queue {
  first: Queued | null = null;
  cost = 0;
  private last: Queued | null = null;

  add(bytes: Buffer, part: Part, call: Call): void {
    const arrivedAt = performance.now();
    const piece = { bytes, part, call, arrivedAt, due: arrivedAt, plannedFor: null, effects: UNPLANNED, next: null };
    if (this.last) this.last.next = piece;
    else {
      this.first = piece;
      held.lanes++;
    }
    this.last = piece;
    this.charge(bytes.length + PIECE_COST);
  }

  /** Takes `size` bytes from the first piece, and the piece itself with its last byte. */
  take(size: number): Buffer {
    const piece = this.first as Queued;
    const { bytes } = piece;
    if (size < bytes.length) {
      piece.bytes = bytes.subarray(size);
      this.charge(-size);
      return bytes.subarray(0, size);
    }
    this.first = piece.next;
    // An effect may remember a piece, and must not keep its bytes or its followers alive.
    piece.next = null;
    piece.bytes = EMPTY;
    if (!this.first) {
      this.last = null;
      held.lanes--;
    }
    this.charge(-size - PIECE_COST);
    return bytes;
  }

  clear(): void {
    while (this.first) this.take(this.first.bytes.length);
  }

  private charge(cost: number): void {
    this.cost += cost;
    held.bytes += cost;
  }
}

export const EMPTY = Buffer.alloc(0);
