import { sha256 } from "../../core/hash.ts";
import { createSession, deleteSession, SESSION_MS, tokenOfSession } from "../../store/sessions.ts";
import type { Backend } from "../../web/api.ts";
import { api } from "../app.ts";
import type { Plane, Server } from "../router.ts";

/** The console and MCP reach the API as any client does, under the caller's role, but without a network. */
export const inProcess = (request: Request, plane: Plane) => async (path: string, init?: RequestInit) =>
  api.fetch(new Request(new URL(path, request.url), init), plane);

/** A session's secret opens the console alone: the API knows only tokens. */
export function consoleBackend(request: Request, { store, admit }: Server): Backend {
  return {
    whose: (token) => admit(sha256(token), request),
    open: async (token) => ({ secret: await createSession(store, sha256(token)), seconds: SESSION_MS / 1000 }),
    close: (secret) => deleteSession(store, secret),
    async resume(secret) {
      const hash = await tokenOfSession(store, secret);
      const me = hash && (await admit(hash, request));
      return me ? { me, fetch: inProcess(request, { store, identify: () => me }) } : undefined;
    },
  };
}
