import { isClose, type MakeEffect } from "./effect.ts";

export const slowClose: MakeEffect<"slow_close"> = (armed) => ({
  delay({ part, call }) {
    if (!isClose(part) || armed.fault.delay === 0) return 0;
    call.hit(armed);
    return armed.fault.delay;
  },
});
