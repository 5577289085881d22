import { isClose, type MakeEffect } from "./effect.ts";

export const reset: MakeEffect<"reset"> = (armed, { link }) => ({
  delay({ part, call }) {
    if (isClose(part) || armed.fault.delay === 0) return 0;
    call.hit(armed);
    link.after(armed, armed.fault.delay, () => link.reset());
    return Number.POSITIVE_INFINITY;
  },
  allow({ call }) {
    call.hit(armed);
    link.reset();
    return 0;
  },
});

/** For the calls that it chooses one by one. When it chooses whole connections, they are cut before any call. */
export const refuse: MakeEffect<"refuse"> = (armed, { link }) => ({
  allow({ call }) {
    call.hit(armed);
    link.reset();
    return 0;
  },
});

/** Waits for the reply, which proves that the upstream had the request. */
export const lostReply: MakeEffect<"lost_reply"> = (armed, { link }) => ({
  allow({ part, call }, size) {
    if (part === "interim" || !call.answered) return size;
    call.hit(armed);
    link.close("reset");
    return 0;
  },
});
