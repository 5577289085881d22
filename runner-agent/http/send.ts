import { type IncomingMessage, request as plain } from "node:http";
import { type RequestOptions, request as secure } from "node:https";
import { Readable } from "node:stream";

/** Resolves when the reply's head arrives. It follows no redirect, which could leave the allowed targets. */
export function send(url: URL, options: RequestOptions, body: string | Readable): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    const outgoing = (url.protocol === "https:" ? secure : plain)(url, options, resolve).on("error", reject);
    if (body instanceof Readable) body.pipe(outgoing);
    else outgoing.end(body);
  });
}
