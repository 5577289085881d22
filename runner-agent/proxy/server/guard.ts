import { createHash, timingSafeEqual } from "node:crypto";
import type { MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { LIMITS } from "../../../app/core/document.ts";
import { ApiError } from "./wire.ts";

const digest = (text: string) => createHash("sha256").update(text).digest();

/** A bearer token, or the password of Basic authentication for clients that take only a URL. */
function presented(header = ""): string {
  const [, scheme = "", value = ""] = /^(\w+) +(.*)$/.exec(header) ?? [];
  if (scheme.toLowerCase() !== "basic") return value;
  const pair = Buffer.from(value, "base64").toString();
  return pair.slice(pair.indexOf(":") + 1);
}

/** Any web page can make a browser call loopback, so browsers are refused even there. */
export const guard =
  (token: string | undefined): MiddlewareHandler =>
  (c, next) => {
    const { req } = c;
    if (req.header("user-agent")?.startsWith("Mozilla/") || req.header("origin") || req.header("sec-fetch-site")) {
      throw new ApiError(403, "User agent not allowed: this API does not serve browsers");
    }
    if (token && !timingSafeEqual(digest(presented(req.header("authorization"))), digest(token))) {
      c.header("www-authenticate", 'Basic realm="shakedown proxy"');
      throw new ApiError(401, "missing or wrong token: send it as Authorization: Bearer TOKEN");
    }
    return next();
  };

function tooLarge(): never {
  throw new ApiError(413, "bad request body: it is over the limit of 4 MiB");
}

const limitStream = bodyLimit({ maxSize: LIMITS.bodyBytes, onError: tooLarge });

/** Hono's limit turns each body into a web stream, which is most of a call's cost. Only a chunked one needs that. */
export const limitBody: MiddlewareHandler = (c, next) => {
  if (c.req.header("transfer-encoding")) return limitStream(c, next);
  return Number(c.req.header("content-length")) > LIMITS.bodyBytes ? tooLarge() : next();
};
