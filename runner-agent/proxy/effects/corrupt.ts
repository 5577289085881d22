import type { Call } from "../call.ts";
import type { MakeEffect } from "./effect.ts";

/** Flips one bit in each of `bytes` places of a call's first data. Lengths and HTTP framing stay as they were. */
export const corrupt: MakeEffect<"corrupt"> = (armed) => {
  let current: Call | undefined;
  let left = 0;
  return {
    alter({ part, call }, bytes) {
      if (part !== "data") return;
      if (call !== current) left = armed.fault.bytes;
      current = call;
      const count = Math.min(left, bytes.length);
      const random = armed.random("call");
      // One place in each of `count` stretches, so that no byte is flipped twice.
      for (let stretch = 0; stretch < count; stretch++) {
        const from = Math.floor((stretch * bytes.length) / count);
        const to = Math.floor(((stretch + 1) * bytes.length) / count);
        const at = from + Math.floor(random() * (to - from));
        bytes[at] = (bytes[at] as number) ^ (1 << Math.floor(random() * 8));
      }
      left -= count;
      if (count > 0) call.hit(armed);
    },
  };
};
