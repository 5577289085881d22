import { STATUS_CODES } from "node:http";
import type { FaultOf } from "../../../app/core/faults/index.ts";
import { hasBody, type RequestHead } from "./head.ts";

type Answer = Pick<FaultOf<"error">, "status" | "body" | "headers">;

/** A response of the proxy's own. After one that is `last`, the connection closes. */
export function respond({ status, body, headers = {} }: Answer, request: RequestHead | null) {
  const says = (values: string[] | undefined, word: RegExp) => values?.some((value) => word.test(value)) ?? false;
  const last =
    !request ||
    request.oldVersion ||
    says([...request.header("connection"), headers.connection ?? ""], /\bclose\b/i) ||
    // A client that waits for 100 Continue may or may not send its body now, so the next request could not be found.
    says(request.header("expect"), /100-continue/i);
  const text = body === undefined || typeof body === "string";
  const content = Buffer.from(text ? (body ?? `${STATUS_CODES[status] ?? status}\n`) : JSON.stringify(body));
  const fields = {
    ...(hasBody("GET", status) && {
      "content-type": text ? "text/plain; charset=utf-8" : "application/json",
      "content-length": content.length,
    }),
    ...headers,
    ...(last && { connection: "close" }),
  };
  const lines = Object.entries(fields).map(([name, value]) => `${name}: ${value}\r\n`);
  return {
    head: Buffer.from(`HTTP/1.1 ${status} ${STATUS_CODES[status] ?? ""}\r\n${lines.join("")}\r\n`),
    body: hasBody(request?.method ?? "GET", status) ? content : content.subarray(0, 0),
    last,
  };
}
