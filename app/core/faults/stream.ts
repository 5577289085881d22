import * as z from "zod";
import { ByteRate, Bytes, Duration, formatBytes, formatDuration, plural } from "../units.ts";
import { defineFault, STREAMS } from "./define.ts";

export const WholeBytes = Bytes.refine(Number.isInteger, "expected a whole number of bytes");
const SomeBytes = WholeBytes.refine((bytes) => bytes > 0, "expected at least 1 byte");

export const bandwidth = defineFault({
  type: "bandwidth",
  protocols: STREAMS,
  params: { rate: ByteRate.refine((rate) => rate > 0, "expected a rate above 0. To stop all traffic, use blackhole") },
  units: { rate: "B/s" },
  words: ({ rate }) => `limit each connection to ${formatBytes(rate)}/s`,
});

export const blackhole = defineFault({
  type: "blackhole",
  protocols: ["tcp", "http", "udp"],
  params: {
    /** Throws the bytes away, and so closes their connection when the fault is lifted. */
    discard: z.boolean().optional(),
    close_after: Duration.optional(),
  },
  units: { close_after: "ms" },
  words: ({ close_after }) =>
    `let no traffic through${close_after === undefined ? "" : `, and close after ${formatDuration(close_after)}`}`,
});

export const reset = defineFault({
  type: "reset",
  protocols: STREAMS,
  params: { delay: Duration.default(0) },
  units: { delay: "ms" },
  undirected: true,
  words: ({ delay }) =>
    `reset a connection ${delay > 0 ? `${formatDuration(delay)} after` : "when"} it carries traffic, without delivering it`,
});

export const refuse = defineFault({
  type: "refuse",
  protocols: STREAMS,
  params: {},
  undirected: true,
  words: () => "cut open connections and turn new ones away",
});

export const stall = defineFault({
  type: "stall",
  protocols: STREAMS,
  params: {},
  undirected: true,
  words: () => "let open connections die silently while new ones work",
});

export const lostReply = defineFault({
  type: "lost_reply",
  protocols: STREAMS,
  params: {},
  undirected: true,
  words: () => "deliver the request, drop its reply and reset the connection",
});

export const slice = defineFault({
  type: "slice",
  protocols: STREAMS,
  params: { size: SomeBytes.default(16), variation: WholeBytes.default(0), delay: Duration.default(0) },
  units: { delay: "ms" },
  words: ({ size, delay }) =>
    `cut traffic into slices of ${formatBytes(size)}${delay > 0 ? `, ${formatDuration(delay)} apart` : ""}`,
});

export const limitData = defineFault({
  type: "limit_data",
  protocols: STREAMS,
  params: { bytes: WholeBytes },
  words: ({ bytes }) => `close a connection after ${formatBytes(bytes)}`,
});

export const slowClose = defineFault({
  type: "slow_close",
  protocols: STREAMS,
  params: { delay: Duration },
  units: { delay: "ms" },
  words: ({ delay }) => `delay a connection's close by ${formatDuration(delay)}`,
});

export const corrupt = defineFault({
  type: "corrupt",
  protocols: STREAMS,
  params: { bytes: SomeBytes.default(1) },
  words: ({ bytes }) => `change ${plural(bytes, "byte")} of each call`,
});
