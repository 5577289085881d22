import { sampleDelay } from "../../../app/core/faults/latency.ts";
import { isClose, type MakeEffect, type Piece } from "./effect.ts";

/** Each piece waits from its own arrival, so delays overlap and throughput is kept. */
export const latency: MakeEffect<"latency"> = (armed, { link }) => {
  let last: Piece | undefined;
  let delay = 0;
  return {
    delay(piece) {
      if (isClose(piece.part)) return 0;
      if (piece === last) return delay;
      if (last && armed.fault.once) return 0;
      const sameCall = piece.call === last?.call;
      // An HTTP message has one delay; a TCP call may be an endless stream, so each piece of it draws again.
      if (!(sameCall && link.framed)) {
        delay = armed.countDelay(sampleDelay(armed.fault, armed.random(sameCall ? "piece" : "call")));
      }
      last = piece;
      if (delay > 0) piece.call.hit(armed);
      return delay;
    },
  };
};
