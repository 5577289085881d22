import { coarseClock, fineClock } from "../clock.ts";
import type { MakeEffect } from "./effect.ts";

/** A large piece leaves in portions this far apart. */
const STEP_MS = 3;
/** Time lost to a late timer is made up, but a long pause earns no burst. */
const CATCH_UP_MS = 100;

/** Bytes leave once a wire of this rate would have carried them. */
export const bandwidth: MakeEffect<"bandwidth"> = (armed, lane) => {
  const perMs = armed.fault.rate / 1000;
  const portion = Math.max(1, Math.floor(perMs * STEP_MS));
  let paidUntil = armed.since;
  return {
    allow(piece, size, now) {
      piece.call.hit(armed);
      // Enough to keep the wire full behind any delay, and little enough that the sender feels the limit.
      lane.window = 2 * perMs * (piece.due - piece.arrivedAt + CATCH_UP_MS / 2);
      paidUntil = Math.max(paidUntil, piece.due, now - CATCH_UP_MS - portion / perMs);
      const earned = Math.floor((now - paidUntil) * perMs + 1e-6);
      const wanted = Math.min(size, portion);
      if (earned >= wanted) return Math.min(size, earned);
      const ready = paidUntil + wanted / perMs;
      lane.wakeAt(wanted / perMs < 1 ? fineClock : coarseClock, ready);
      return 0;
    },
    sent(_piece, size) {
      paidUntil += size / perMs;
    },
  };
};
