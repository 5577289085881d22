import type { Call } from "../call.ts";
import type { ArmedAs, Effect, Lane, MakeEffect, Piece } from "./effect.ts";

/** Closes the connection once `limit` of the counted bytes have left: of the connection, or in HTTP of the message. */
export function cutAfter(
  armed: ArmedAs<"limit_data" | "truncate">,
  { link }: Lane,
  limit: (piece: Piece) => number,
  counts: (piece: Piece) => boolean,
): Effect {
  let current: Call | undefined;
  let left = 0;
  const cut = (call: Call) => {
    call.hit(armed);
    link.close();
    return 0;
  };
  return {
    allow(piece, size) {
      if (!counts(piece)) return size;
      if (!current || (link.framed && piece.call !== current)) left = limit(piece);
      current = piece.call;
      return left === 0 ? cut(piece.call) : Math.min(size, left);
    },
    sent(piece, size) {
      if (!counts(piece)) return;
      left -= size;
      // An HTTP message that just fits is whole, and its connection stays.
      if (left === 0 && !link.framed) cut(piece.call);
    },
  };
}

export const limitData: MakeEffect<"limit_data"> = (armed, lane) =>
  cutAfter(
    armed,
    lane,
    () => armed.fault.bytes,
    () => true,
  );
