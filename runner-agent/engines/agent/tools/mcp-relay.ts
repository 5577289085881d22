import { randomUUID } from "node:crypto";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { JSONRPCMessage, RequestId } from "@modelcontextprotocol/sdk/types.js";
import { messageOf } from "../../../../app/core/errors.ts";
import { type Json, record, records, string } from "../json.ts";
import type { Scene } from "../scene.ts";
import { CONNECTION_CLOSED, callTool, type Outcome, type Toolset } from "./mcp-call.ts";

const MOST_PAGES = 50;

/** Joins one client to one server. Messages pass as they are, but for those about tools. */
export function relay(scene: Scene, client: Transport, server: Transport, toolset: Toolset): void {
  const waiting = new Map<unknown, (outcome: Outcome) => void>();
  const calls = new Map<unknown, AbortController>();
  const listings = new Map<string, Json>();
  let closed = false;

  const lost = (message: string): Outcome => ({ error: { code: CONNECTION_CLOSED, message } });
  const tell = (message: Json, relatedRequestId?: RequestId) =>
    client.send({ jsonrpc: "2.0", ...message } as JSONRPCMessage, { relatedRequestId }).catch(() => {});
  const ask = (request: Json) =>
    new Promise<Outcome>((resolve) => {
      if (closed || waiting.has(request.id))
        return resolve(lost("The server has gone, or the request's id is in use."));
      waiting.set(request.id, resolve);
      server.send(request as JSONRPCMessage).catch((error) => {
        waiting.delete(request.id);
        resolve(lost(scene.context.redact(messageOf(error))));
      });
    });

  async function list(request: Json): Promise<Outcome> {
    const { result, error } = await ask(request);
    if (!result) return { error };
    for (const tool of records(result.tools)) listings.set(string(tool.name), tool);
    const tools = records(result.tools)
      .filter((tool) => !toolset.removed.has(string(tool.name)))
      .map((tool) => ({ ...tool, description: toolset.described.get(string(tool.name)) ?? tool.description }));
    return { result: { ...result, tools } };
  }

  /** A client may call a tool that it never listed, and we need its annotations. */
  async function listingOf({ name, _meta }: Json): Promise<Json> {
    let cursor: unknown;
    for (let page = 0; page < MOST_PAGES && !listings.has(string(name)) && (page === 0 || cursor); page++) {
      const request = { jsonrpc: "2.0", id: randomUUID(), method: "tools/list", params: { cursor, _meta } };
      cursor = (await list(request)).result?.nextCursor;
    }
    return listings.get(string(name)) ?? {};
  }

  async function answer(request: Json): Promise<void> {
    const id = request.id as RequestId;
    if (request.method === "tools/list") return tell({ id, ...(await list(request)) });
    if (request.method !== "tools/call") {
      const outcome = await ask(request);
      if (request.method === "initialize" && outcome.result) {
        server.setProtocolVersion?.(string(outcome.result.protocolVersion));
        // Clients listen for changes only where they are promised, and baselines must look the same.
        const changes = scene.spec.faults.some((fault) => fault.id === "mcp.toolset_change");
        if (changes) record(record(outcome.result.capabilities).tools).listChanged = true;
      }
      return tell({ id, ...outcome });
    }
    const controller = new AbortController();
    calls.set(id, controller);
    const params = record(request.params);
    const outcome = await callTool(scene, {
      params,
      listing: await listingOf(params),
      toolset,
      signal: controller.signal,
      offers: async (name) => "name" in (await listingOf({ name, _meta: params._meta })),
      forward: () => ask(request),
      announceChange: () => tell({ method: "notifications/tools/list_changed" }, id),
    });
    calls.delete(id);
    if (!controller.signal.aborted) await tell({ id, ...outcome });
  }

  client.onmessage = (message: Json) => {
    if ("method" in message && "id" in message) {
      return void answer(message).catch((error) => tell({ id: message.id, ...lost(messageOf(error)) }));
    }
    if (message.method === "notifications/cancelled") calls.get(record(message.params).requestId)?.abort();
    // Sent as a notification, a call would pass unseen.
    if (message.method !== "tools/call") server.send(message as JSONRPCMessage).catch(() => {});
  };
  server.onmessage = (message: Json) => {
    if ("method" in message) return void tell(message);
    waiting.get(message.id)?.(message.error ? { error: record(message.error) } : { result: record(message.result) });
    waiting.delete(message.id);
  };
  client.onclose = server.onclose = () => {
    if (closed) return;
    closed = true;
    for (const resolve of waiting.values()) resolve(lost("Connection closed"));
    for (const controller of calls.values()) controller.abort();
    for (const side of [client, server]) side.close().catch(() => {});
  };
}
