import { setTimeout as sleep } from "node:timers/promises";
import { type ClientResponse, hc } from "hono/client";
import type { SuccessStatusCode } from "hono/utils/http-status";
import type { Api } from "../../app/api/app.ts";
import { type Failure, messageOf, Refusal } from "../../app/core/errors.ts";
import { limited } from "../time-limit.ts";

/** Longer than any long poll that we ask for. A reply that has not begun by then is lost. */
const REPLY_MS = 35_000;

export interface ControlPlane {
  api: ReturnType<typeof hc<Api>>;
  /** For what the typed client cannot say, such as a stream. Adds the token. */
  fetch(path: string, init?: RequestInit): Promise<Response>;
  /** True when the control plane runs in this process. */
  local: boolean;
  /** Null when it is local. */
  server: string | null;
}

/** The control plane said no (`status`), or could not be reached (0). */
export class ApiRefusal extends Refusal {
  readonly status: number;

  constructor(status: number, init: ConstructorParameters<typeof Refusal>[0]) {
    super(init);
    this.status = status;
  }
}

export function connectTo(
  server: string | null,
  send: (url: string, init: RequestInit) => Promise<Response>,
): ControlPlane {
  const base = server ?? "http://localhost";
  const fetch = (url: RequestInfo | URL, init: RequestInit = {}) => send(String(url), init);
  return { api: hc<Api>(base, { fetch }), fetch: (path, init) => fetch(base + path, init), local: !server, server };
}

export function remoteControlPlane(server: string, token: string | undefined): ControlPlane {
  return connectTo(server, async (url, init) => {
    const headers = new Headers(init.headers);
    if (token) headers.set("authorization", `Bearer ${token}`);
    try {
      return await fetch(url, {
        ...init,
        headers,
        redirect: "error",
        signal: init.signal ?? AbortSignal.timeout(REPLY_MS),
      });
    } catch (error) {
      const message = `Could not reach ${server}: ${messageOf(error)}. Check --server, and that it is running.`;
      throw new ApiRefusal(0, { stage: "connect", type: "server-unreachable", message });
    }
  });
}

type Answer = Pick<Response, "ok" | "status" | "text">;

type Success<Reply> =
  Reply extends ClientResponse<infer Body, infer Status, string>
    ? [Extract<Status, SuccessStatusCode>] extends [never]
      ? never
      : Body
    : never;

/** The JSON of a successful reply. Any other is thrown as the refusal that it describes. */
export async function unwrap<Reply extends Answer>(pending: Reply | Promise<Reply>): Promise<Success<Reply>> {
  const reply = await pending;
  const { ok, status } = reply;
  let body: { error?: Failure; exit_code?: number; fields?: Record<string, unknown>; detail?: string } | null;
  try {
    body = JSON.parse((await reply.text()) || "null");
  } catch {
    const message = `The server's reply (status ${status}) was cut off or is not Shakedown's. Check --server.`;
    throw new ApiRefusal(ok ? 0 : status, { stage: "connect", type: "unreadable-reply", message });
  }
  if (ok) return body as Success<Reply>;
  const failure = body?.error?.message
    ? body.error
    : { stage: "request", type: "refused", message: body?.detail ?? `The server answered with status ${status}.` };
  throw new ApiRefusal(status, { ...failure, exitCode: body?.exit_code, fields: body?.fields });
}

/** Like `unwrap`, for a call that is abandoned after `ms`, or when `stop` aborts. */
export const unwrapWithin = <Reply extends Answer>(
  ms: number,
  stop: AbortSignal | null,
  call: (options: { init: RequestInit }) => Promise<Reply>,
) => limited(ms, stop, (signal) => unwrap(call({ init: { signal } })));

/** Asking again cannot help. Anything else may have been the network, a restart or a limit. */
export const isFinal = (error: unknown): boolean =>
  error instanceof ApiRefusal && error.status >= 400 && error.status < 500 && ![408, 429].includes(error.status);

/** The control plane will never take this, whoever sends it. A bad token or a gateway's refusal can be mended. */
export const isHopeless = (error: unknown): boolean =>
  error instanceof ApiRefusal &&
  ["stale", "not-found", "broken-chain", "bad-request", "too-large"].includes(error.failure.type);

/** Repeats a call that is safe to repeat, until it succeeds, fails finally, or `giveUp` aborts. */
export async function persist<Result>(call: () => Promise<Result>, giveUp: AbortSignal): Promise<Result> {
  for (let pause = 50; ; pause = Math.min(pause * 2, 2_000)) {
    try {
      return await call();
    } catch (error) {
      if (isFinal(error) || giveUp.aborted) throw error;
      // Jitter keeps a fleet from returning to a restarted server all at once.
      await sleep(pause * (0.5 + Math.random() / 2), null, { signal: giveUp }).catch(() => Promise.reject(error));
    }
  }
}
