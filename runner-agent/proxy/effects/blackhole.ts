import { type ArmedAs, type Connection, isClose, type MakeEffect } from "./effect.ts";

/** Starts the clock of `close_after`, and closes a connection whose bytes may have been thrown away. */
export function enterBlackhole(armed: ArmedAs<"blackhole">, link: Connection, hit: () => void): void {
  const { discard, close_after } = armed.fault;
  if (discard) link.whenLifted(armed, () => link.close());
  if (close_after === undefined) return;
  link.after(armed, close_after, () => {
    hit();
    link.close();
  });
}

/** Holds bytes, as TCP does through a partition, so that the stream is whole afterwards. */
export const blackhole: MakeEffect<"blackhole"> = (armed, lane) => {
  let entered = false;
  return {
    delay({ part, call }) {
      if (!isClose(part)) {
        call.hit(armed);
        if (!entered) enterBlackhole(armed, lane.link, () => call.hit(armed));
        entered = true;
      }
      return armed.fault.discard ? 0 : Number.POSITIVE_INFINITY;
    },
    allow() {
      lane.swallow();
      return 0;
    },
  };
};
