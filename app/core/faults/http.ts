import * as z from "zod";
import { formatBytes } from "../units.ts";
import { defineFault } from "./define.ts";
import { HeaderMap } from "./match.ts";
import { WholeBytes } from "./stream.ts";

const STATUS = "expected an HTTP status from 200 to 599";

export const error = defineFault({
  type: "error",
  protocols: ["http"],
  params: {
    status: z.coerce.number(STATUS).int(STATUS).min(200, STATUS).max(599, STATUS).default(503),
    /** Text, or a map or list that is sent as JSON. */
    body: z.json().optional(),
    headers: HeaderMap.optional(),
  },
  undirected: true,
  words: ({ status }) => `answer ${status} without delivering the request`,
  conflict({ headers = {} }) {
    const framing = ["content-length", "transfer-encoding"].find((name) => name in headers);
    return framing ? ["headers", `the proxy frames the body itself. Remove ${framing}.`] : null;
  },
});

export const truncate = defineFault({
  type: "truncate",
  protocols: ["http"],
  params: { bytes: WholeBytes.optional() },
  words: ({ bytes }) => `cut the body ${bytes === undefined ? "in half" : `after ${formatBytes(bytes)}`} and close`,
});
