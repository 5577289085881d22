import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type * as z from "zod";
import { gateRefusal } from "../../../app/core/errors.ts";
import { tokens } from "./credential.ts";
import type { Site } from "./site.ts";

export interface Request {
  /** What it is for, such as `workspace.get`. */
  kind: string;
  method: "GET" | "PUT" | "POST" | "DELETE";
  url: string;
  body?: unknown;
  /** What a successful reply holds. */
  schema?: z.ZodType;
}

export interface Reply {
  status: number;
  /** Names in lower case. */
  headers: Record<string, string>;
  body?: unknown;
}

/** How requests reach Azure. There are two ways, and neither falls back on the other. */
export interface Transport {
  /** Calls must come one at a time, and always in the same order. */
  inTurn?: boolean;
  send(request: Request, signal: AbortSignal): Promise<Reply>;
  wait(ms: number, signal: AbortSignal): Promise<void>;
}

export const wait: Transport["wait"] = (ms, signal) => sleep(Math.max(0, ms), undefined, { signal });

type Outgoing = Pick<RequestInit, "method" | "signal" | "redirect"> & {
  headers: Record<string, string>;
  body?: string;
};

/** Node's own fetch takes no proxy from the environment, as the sign-in library and the Azure CLI do. */
async function fetchFor(env: NodeJS.ProcessEnv) {
  const httpsProxy = env.HTTPS_PROXY || env.https_proxy;
  if (!httpsProxy) return (url: string, init: Outgoing) => fetch(url, init);
  if (!/^https?:\/\//i.test(httpsProxy) || !URL.canParse(httpsProxy))
    throw gateRefusal("noAdapter", "HTTPS_PROXY must be an address such as http://proxy.example:3128.");
  const undici = await import("undici");
  // A plain call is to loopback, and a proxy could read its token.
  const dispatcher = new undici.EnvHttpProxyAgent({ httpsProxy, httpProxy: "" });
  return (url: string, init: Outgoing) => undici.fetch(url, { ...init, dispatcher });
}

/** Calls Azure with this machine's identity. */
export function direct(site: Site): Transport {
  const tokenFor = tokens(site);
  let fetcher: ReturnType<typeof fetchFor> | undefined;
  return {
    wait,
    async send({ method, url, body }, signal) {
      fetcher ??= fetchFor(process.env);
      const fetch = await fetcher;
      const token = await Promise.race([tokenFor(new URL(url).origin), once(signal, "abort").then(() => "")]);
      const reply = await fetch(url, {
        method,
        signal,
        redirect: "manual",
        headers: {
          authorization: `Bearer ${token}`,
          accept: "application/json",
          ...(body ? { "content-type": "application/json" } : {}),
        },
        body: body ? JSON.stringify(body) : undefined,
      });
      const text = await reply.text();
      // An error may quote the request, and errors are reported.
      return {
        status: reply.status,
        headers: Object.fromEntries(reply.headers),
        body: parse(reply.ok ? text : text.replaceAll(token, "[token]")),
      };
    },
  };
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text || undefined;
  }
}
