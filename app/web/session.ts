import type { Context } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { createMiddleware } from "hono/factory";
import { HTTPException } from "hono/http-exception";
import { sha256 } from "../core/hash.ts";
import { type Backend, type Client, connect, type Me } from "./api.ts";

export interface Session {
  me: Me;
  /** Goes in every form. Only whoever holds the session's secret can compute it. */
  csrf: string;
}

export type Env = {
  Bindings: Backend;
  Variables: { api: Client; session: Session; form: Record<string, string> };
};
export type Visit = Context<Env>;

/** Browsers share cookies across ports, so two servers on one machine each need their own name. */
const cookieName = (c: Visit) => `shakedown${new URL(c.req.url).port}`;

const secretOf = (c: Visit) => getCookie(c, cookieName(c)) ?? "";

/** For the same reason the cookie never holds the token, but a secret that the API does not take. */
export async function openSession(c: Visit, token: string): Promise<void> {
  const { secret, seconds } = await c.env.open(token);
  // Behind a proxy that ends TLS, only the browser's own word tells the scheme.
  const secure = (c.req.header("origin") ?? c.req.url).startsWith("https:");
  setCookie(c, cookieName(c), secret, { httpOnly: true, sameSite: "Lax", secure, maxAge: seconds });
}

export async function closeSession(c: Visit): Promise<void> {
  await c.env.close(secretOf(c));
  deleteCookie(c, cookieName(c));
}

/** A path on this site. Anything else would let a link send someone elsewhere after signing in. */
export const localPath = (path = ""): string => (/^\/(?![/\\])[\x21-\x7e]*$/.test(path) ? path : "/");

export function here(c: Visit): string {
  if (c.req.method === "POST") return localPath(c.var.form?.back);
  const { pathname, search } = new URL(c.req.url);
  return pathname + search;
}

export const readForm = createMiddleware<Env>(async (c, next) => {
  c.set("form", Object.fromEntries(new URLSearchParams(await c.req.text())));
  await next();
});

export const requireSession = createMiddleware<Env>(async (c, next) => {
  const secret = secretOf(c);
  const resumed = await c.env.resume(secret);
  // Whoever pressed Halt on a stale page must hear that it did nothing.
  const undone = c.req.method === "POST" ? "&undone=1" : "";
  if (!resumed) return c.redirect(`/sign-in?next=${encodeURIComponent(here(c))}${undone}`, 303);
  const csrf = sha256(`console form\n${secret}`);
  c.set("api", connect(resumed.fetch));
  c.set("session", { me: resumed.me, csrf });
  // Hashes are compared, so that the time taken says nothing about the value.
  if (c.req.method === "POST" && sha256(c.var.form.csrf ?? "") !== sha256(csrf)) {
    throw new HTTPException(403, { message: "That form is from another session. Reload its page and try again." });
  }
  return next();
});

const RANKS = ["viewer", "author", "approver", "admin"];

/** Only decides which buttons to show. The API decides what is allowed. */
export const may = (c: Visit, least: "author" | "approver" | "admin"): boolean =>
  RANKS.indexOf(c.var.session.me.role) >= RANKS.indexOf(least);
