import type { MakeEffect } from "./effect.ts";

/** For the calls that it chooses one by one. When it chooses whole connections, they are cut before any call. */
export const refuse: MakeEffect<"refuse"> = (armed, { link }) => ({
  allow({ call }) {
    call.hit(armed);
    link.reset();
    return 0;
  },
});
