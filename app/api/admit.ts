import type { Context } from "hono";
import { bodyLimit } from "hono/body-limit";
import { createMiddleware } from "hono/factory";
import { LIMITS } from "../core/document.ts";
import { sha256 } from "../core/hash.ts";
import { type Call, Denial } from "../store/store.ts";
import { earlierRequest } from "../store/write.ts";
import type { Env } from "./router.ts";

export const identify = createMiddleware<Env>(async (c, next) => {
  c.set("call", { ...c.env.store, actor: await c.env.identify(c.req.raw) });
  await next();
});

function tooLarge(): never {
  throw new Denial(413, "too-large", "A request body may hold 4 MiB at most. Send less at a time.");
}

const limitStream = bodyLimit({ maxSize: LIMITS.bodyBytes, onError: tooLarge });

export const limitSize = createMiddleware(async (c, next) => {
  const length = Number(c.req.header("content-length") ?? Number.NaN);
  if (Number.isNaN(length)) return limitStream(c, next);
  if (length <= LIMITS.bodyBytes) return next();
  // A client that is cut off while it sends never reads why, so a modest excess is taken in and dropped.
  if (length <= 8 * LIMITS.bodyBytes) await c.req.raw.body?.pipeTo(new WritableStream());
  tooLarge();
});

async function keyed(call: Call, request: Request, written: string): Promise<Call["request"]> {
  const key = sha256(JSON.stringify([call.actor.name, written]));
  const hash = sha256(`${request.method} ${new URL(request.url).pathname} ${await request.clone().text()}`);
  const earlier = await earlierRequest(call, key);
  if (earlier !== undefined && earlier !== hash) {
    throw new Denial(422, "key-reused", "This Idempotency-Key was used for a different request. Make a new key.");
  }
  return { key, hash, done: earlier !== undefined };
}

/** A runner's own calls need no key, as claim ids and event numbers already make them safe to repeat. */
export const REPEATABLE = /\/(claim|start|heartbeat|events)$/;

export const idempotency = createMiddleware<Env>(async (c, next) => {
  const written = c.req.header("idempotency-key");
  if (written && !REPEATABLE.test(c.req.path)) c.var.call.request = await keyed(c.var.call, c.req.raw, written);
  await next();
});

/** Has the route's schema check this text as JSON, in place of the body that came. */
export function replaceBody({ req }: Context, body: string): void {
  req.raw = new Request(req.url, { method: req.method, headers: { "content-type": "application/json" }, body });
}

/** A body is JSON whatever it calls itself, and none is `{}`, so that a halt typed in haste does not fail on a header. */
export const readAsJson = createMiddleware(async (c, next) => {
  const { path } = c.req;
  if (path !== "/v1/studies" && !REPEATABLE.test(path)) replaceBody(c, (await c.req.raw.text()).trim() || "{}");
  await next();
});
