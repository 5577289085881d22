import { isClose, type MakeEffect } from "./effect.ts";

/** The old peer never comes back, so a connection that was used meanwhile is reset when the fault ends. */
export const stall: MakeEffect<"stall"> = (armed, { link }) => ({
  delay({ part, call }) {
    if (!isClose(part)) {
      call.hit(armed);
      link.whenLifted(armed, () => link.reset());
    }
    return Number.POSITIVE_INFINITY;
  },
});
