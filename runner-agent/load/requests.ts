import { validateHeaderName, validateHeaderValue } from "node:http";
import { messageOf, Refusal } from "../../app/core/errors.ts";
import { seeded } from "../../app/core/random.ts";
import type { BodyRules } from "./body.ts";
import type { LoadRequest } from "./types.ts";

/** A request as it goes on the wire, encoded once for the whole run. */
export interface EncodedRequest {
  url: URL;
  bytes: Buffer;
  /** Its reply has no body, whatever its headers say. */
  head: boolean;
  /** Those that succeed; null for any under 400. */
  statuses: number[] | null;
  body: BodyRules | null;
}

function bodyRules({ contains = [], lacks = [] }: LoadRequest["expect"] = {}): BodyRules | null {
  const encode = (texts: string[]) => texts.filter(Boolean).map((text) => Buffer.from(text));
  return [...contains, ...lacks].some(Boolean) ? { contains: encode(contains), lacks: encode(lacks) } : null;
}

function headersOf(url: URL, method: string, { headers = {}, body, expect }: LoadRequest): Map<string, string> {
  const all = new Map([
    ["host", url.host],
    ["user-agent", "shakedown"],
    ["accept", "*/*"],
  ]);
  if (url.username || url.password) {
    const login = decodeURIComponent(`${url.username}:${url.password}`);
    all.set("authorization", `Basic ${Buffer.from(login).toString("base64")}`);
  }
  for (const [name, value] of Object.entries(headers)) {
    validateHeaderName(name);
    validateHeaderValue(name, value);
    all.set(name.toLowerCase(), value);
  }
  if (bodyRules(expect)) all.set("accept-encoding", "identity");
  // The framing is ours: a wrong length would leave the server waiting, and read as its failure.
  all.delete("transfer-encoding");
  all.delete("content-length");
  if (body || ["POST", "PUT", "PATCH"].includes(method)) all.set("content-length", `${Buffer.byteLength(body ?? "")}`);
  return all;
}

/** Throws a `Refusal` for a request that HTTP cannot carry. The message leaves out values, which may be secret. */
export function encodeRequest(request: LoadRequest, index: number): EncodedRequest {
  try {
    const url = URL.canParse(request.url) ? new URL(request.url) : null;
    if (!url || !/^https?:$/.test(url.protocol)) throw new Error("its url must be whole, from http:// or https://");
    const method = (request.method ?? "GET").toUpperCase();
    if (!/^[A-Z][A-Z-]*$/.test(method) || method === "CONNECT") throw new Error("give a method such as GET or POST");
    const lines = [...headersOf(url, method, request)].map(([name, value]) => `${name}: ${value}\r\n`);
    const start = Buffer.from(`${method} ${url.pathname}${url.search} HTTP/1.1\r\n${lines.join("")}\r\n`, "latin1");
    const bytes = Buffer.concat([start, Buffer.from(request.body ?? "")]);
    const statuses = request.expect?.status?.length ? request.expect.status : null;
    return { url, bytes, head: method === "HEAD", statuses, body: bodyRules(request.expect) };
  } catch (error) {
    const message = `Request ${index + 1} of the load cannot be sent: ${messageOf(error)}.`;
    throw new Refusal({ stage: "start", type: "invalid-load", message });
  }
}

/** Draws items by weight, in the same order for the same seed. */
export function weightedDraw<Item>(items: readonly Item[], weights: readonly number[], seed: number): () => Item {
  const last = items.at(-1) as Item;
  if (items.length === 1) return () => last;
  const random = seeded(seed, "load");
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  return () => {
    let left = random() * total;
    for (let index = 0; index < items.length; index++) {
      left -= weights[index] ?? 0;
      if (left < 0) return items[index] as Item;
    }
    return last;
  };
}
