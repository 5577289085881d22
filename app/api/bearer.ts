import { sha256 } from "../core/hash.ts";
import { Denial, type Store } from "../store/store.ts";
import { bearerOf } from "../store/tokens.ts";
import type { Server } from "./router.ts";

export const DEFAULT_RATE_LIMIT = 200;
/** A token may spend this many seconds of its allowance at once. */
const BURST_SECONDS = 10;
/** Whatever stops a run or keeps one alive is never limited. */
const URGENT = /\/(halt|cancel|heartbeat|start)$/;

export interface Admission {
  /** Accepted as the admin `admin`, and never stored. */
  adminToken?: string | undefined;
  /** Requests a second for each token, in this process. */
  rateLimit?: number | undefined;
}

/** Makes the check of bearer tokens and their rates, which outlives any one store. */
export function bearerCheck({ adminToken, rateLimit = DEFAULT_RATE_LIMIT }: Admission) {
  const adminHash = adminToken && sha256(adminToken);
  /** For each token, the time until which its allowance is spent. */
  const spentUntil = new Map<string, number>();

  function spend(hash: string): void {
    const now = Date.now();
    const until = Math.max(spentUntil.get(hash) ?? 0, now) + 1000 / rateLimit;
    if (until > now + BURST_SECONDS * 1000) {
      throw new Denial(
        429,
        "rate-limited",
        `This token is over its limit of ${rateLimit} requests a second. Slow down.`,
      );
    }
    spentUntil.set(hash, until);
  }

  return (store: Store): Server => {
    const admit: Server["admit"] = async (hash, request) => {
      const actor = hash === adminHash ? ({ name: "admin", role: "admin" } as const) : await bearerOf(store, hash);
      if (actor && (request.method === "GET" || !URGENT.test(request.url))) spend(hash);
      return actor;
    };
    const identify: Server["identify"] = async (request) => {
      const token = /^bearer +(\S{1,500})$/i.exec(request.headers.get("authorization") ?? "")?.[1];
      if (!token)
        throw new Denial(401, "no-token", "This server needs a token. Set SHAKEDOWN_TOKEN, or send it as a bearer.");
      const actor = await admit(sha256(token), request);
      if (actor) return actor;
      throw new Denial(401, "bad-token", "This token is unknown, expired or revoked. Ask an admin for a new one.");
    };
    return { store, admit, identify };
  };
}

/** For a server that others can reach. Tokens are guessed at no cost, so this one must be long. */
export function checkAdminToken(token: string | undefined): void {
  if (!token || token.length >= 24) return;
  const message = "SHAKEDOWN_ADMIN_TOKEN needs 24 characters or more. Make one with `openssl rand -hex 32`.";
  throw new Denial(503, "weak-admin-token", message, { stage: "start" });
}
