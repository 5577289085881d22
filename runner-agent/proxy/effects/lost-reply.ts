import type { MakeEffect } from "./effect.ts";

/** Waits for the reply, which proves that the upstream had the request. */
export const lostReply: MakeEffect<"lost_reply"> = (armed, { link }) => ({
  allow({ part, call }, size) {
    if (part === "interim" || !call.answered) return size;
    call.hit(armed);
    link.close("reset");
    return 0;
  },
});
