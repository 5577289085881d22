import { HttpCall } from "../http/call.ts";
import type { MakeEffect, Piece } from "./effect.ts";
import { cutAfter } from "./limit-data.ts";

/** A body of unknown length is cut in the middle of its first bytes. */
export const truncate: MakeEffect<"truncate"> = (armed, lane) => {
  const half = ({ call, bytes }: Piece) =>
    Math.floor(((call instanceof HttpCall && call.bodyLength(lane.direction)) || bytes.length) / 2);
  return cutAfter(
    armed,
    lane,
    (piece) => armed.fault.bytes ?? half(piece),
    ({ part }) => part === "data",
  );
};
