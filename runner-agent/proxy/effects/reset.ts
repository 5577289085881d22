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
