import { createHash, timingSafeEqual } from "node:crypto";
import type { MiddlewareHandler } from "hono";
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
