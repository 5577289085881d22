import type { Armed } from "../armed.ts";
import { createAlarm, fineClock } from "../clock.ts";
import { BUDGET, held, PIECE_COST } from "../stream/memory.ts";
import type { Shared } from "../visit.ts";

/**
 * Calls `release` once the delays of the faults that are still on have passed. Returns what cancels it.
 * UDP has no back-pressure, so a datagram that does not fit the memory budget is dropped, as a router would: null.
 */
export function hold(shared: Shared, size: number, delays: [Armed, number][], release: () => void) {
  if (held.bytes >= BUDGET) return null;
  const arrivedAt = performance.now();
  const holder = {
    wake() {
      const due = delays.reduce((sum, [armed, ms]) => sum + (armed.tally.ended ? 0 : ms), arrivedAt);
      if (due > performance.now()) return fineClock.set(alarm, due);
      cancel();
      release();
    },
  };
  const alarm = createAlarm(holder.wake);
  const cancel = () => {
    fineClock.clear(alarm);
    if (shared.waiting.delete(holder)) held.bytes -= size + PIECE_COST;
  };
  held.bytes += size + PIECE_COST;
  shared.waiting.add(holder);
  fineClock.set(alarm, arrivedAt);
  return cancel;
}
