import { fineClock } from "../clock.ts";
import type { MakeEffect } from "./effect.ts";

/** Even with no delay, each slice waits for the next turn of the event loop, and so gets a segment of its own. */
export const slice: MakeEffect<"slice"> = (armed, lane) => {
  const { size: mean, variation, delay } = armed.fault;
  let next = 0;
  return {
    allow({ call }, size, now) {
      lane.window = 0;
      if (now <= next) {
        if (delay > 0) call.hit(armed);
        lane.wakeAt(fineClock, next);
        return 0;
      }
      const spread = variation > 0 ? Math.round(variation * (2 * armed.random("piece")() - 1)) : 0;
      const allowed = Math.min(size, Math.max(1, mean + spread));
      if (allowed < size) call.hit(armed);
      return allowed;
    },
    sent() {
      next = performance.now() + delay;
    },
  };
};
