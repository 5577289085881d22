import { type ClientResponse, hc, type InferResponseType } from "hono/client";
import { HTTPException } from "hono/http-exception";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { Api } from "../api/app.ts";

/** Reaches the API inside this process. The console has no other way to the store, so roles hold here as anywhere. */
export type ApiFetch = (path: string, init?: RequestInit) => Response | Promise<Response>;

export const connect = (fetch: ApiFetch, token: string) =>
  hc<Api>("/", {
    fetch: async (path: RequestInfo | URL, init?: RequestInit) => fetch(String(path), init),
    headers: { authorization: `Bearer ${token}` },
  }).v1;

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
