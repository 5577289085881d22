import { type IncomingHttpHeaders, type IncomingMessage, request as plain, type ServerResponse } from "node:http";
import { type RequestOptions, request as secure } from "node:https";
import { Readable } from "node:stream";
import { setTimeout } from "node:timers/promises";

const HOP_BY_HOP = /^(connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|host|expect)$/;

/** The headers that a proxy passes on, less those that `drop` matches. */
export function endToEnd(headers: IncomingHttpHeaders, drop?: RegExp): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name) && !drop?.test(name)));
}

/** Resolves when the reply's head arrives. It follows no redirect. */
export function send(url: URL, options: RequestOptions, body: string | Readable): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    const outgoing = (url.protocol === "https:" ? secure : plain)(url, options, resolve).on("error", reject);
    if (body instanceof Readable) body.pipe(outgoing);
    else outgoing.end(body);
  });
}

/** Aborts once the reply is over, or its client has gone. */
export function whileOpen(response: ServerResponse): AbortSignal {
  const controller = new AbortController();
  response.once("close", () => controller.abort());
  return controller.signal;
}

/** Waits, or gives up early on abort. */
export const pause = (seconds: number, signal: AbortSignal): Promise<void> =>
  setTimeout(seconds * 1000, undefined, { signal }).catch(() => {});
