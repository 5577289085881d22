import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";

const MAX_BYTES = 4 * 2 ** 20;

/** One GET on a connection of its own. Redirects are not followed, since they could leave the allowed targets. */
export async function get(url: string, headers: Record<string, string>, timeoutMs: number, stop: AbortSignal) {
  const send = new URL(url).protocol === "https:" ? (await import("node:https")).request : request;
  const outgoing = send(url, { headers, agent: false, signal: stop }).on("error", () => {});
  const late = new Error(`no answer within ${timeoutMs} ms`);
  const timer = setTimeout(() => outgoing.destroy(late), timeoutMs);
  try {
    const [reply] = (await once(outgoing.end(), "response")) as [IncomingMessage];
    let body = "";
    for await (const chunk of reply.setEncoding("utf8")) {
      body += chunk;
      if (body.length > MAX_BYTES) throw new Error("the answer is over the limit of 4 MiB");
    }
    return { status: reply.statusCode ?? 0, body };
  } finally {
    clearTimeout(timer);
    outgoing.destroy();
  }
}
