import { type ClientResponse, hc, type InferResponseType } from "hono/client";
import { HTTPException } from "hono/http-exception";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { Api } from "../api/app.ts";

/** Reaches the API inside this process. The console has no other way to the store, so roles hold here as anywhere. */
export type ApiFetch = (path: string, init?: RequestInit) => Response | Promise<Response>;

/** What the console needs of its server. */
export interface Backend {
  /** Whose token it is, if anyone's. */
  whose(token: string): Promise<Me | undefined>;
  /** Starts a session that stands for the token. */
  open(token: string): Promise<{ secret: string; seconds: number }>;
  /** A session's person, and the API as they meet it, while the session and its token last. */
  resume(secret: string): Promise<{ me: Me; fetch: ApiFetch } | undefined>;
  close(secret: string): Promise<void>;
}

export const connect = (fetch: ApiFetch) =>
  hc<Api>("/", { fetch: async (path: RequestInfo | URL, init?: RequestInit) => fetch(String(path), init) }).v1;

export type Client = ReturnType<typeof connect>;
export type Me = InferResponseType<Client["me"]["$get"]>;
export type Halt = InferResponseType<Client["halt"]["$get"]>;
export type Study = InferResponseType<Client["studies"][":id"]["$get"]>;
export type Run = InferResponseType<Client["runs"]["$get"]>["items"][number];

/** The reply's JSON, or an exception with the API's own status and words. */
export async function read<Value>(request: Promise<ClientResponse<Value, number, string>>): Promise<Value> {
  const reply = await request;
  const body = await reply.json();
  if (reply.ok) return body as Value;
  throw new HTTPException(reply.status as ContentfulStatusCode, { message: (body as { detail: string }).detail });
}

/** The client puts a parameter into the path as it is. */
export const byId = (id: string) => ({ param: { id: encodeURIComponent(id) } });
