import { randomUUID } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Duplex, Readable, Writable } from "node:stream";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { McpServer } from "../../../../app/core/kinds/agent/schema.ts";
import type { Running } from "../../../sandbox/sandbox.ts";
import { sendJson, string } from "../json.ts";
import type { Scene } from "../scene.ts";
import { lines } from "./lines.ts";
import type { Toolset } from "./mcp-call.ts";
import { relay } from "./mcp-relay.ts";

/** Starts a server in a sandbox of its own, where the agent can neither reach round the proxy nor read its secrets. */
export type Launch = (name: string, server: Extract<McpServer, { command: string }>) => Running;

export type McpProxy = ReturnType<typeof mcpProxy>;

const MOST_SESSIONS = 32;

/** Serves each MCP server over stdio and streamable HTTP, whichever it speaks itself. */
export function mcpProxy(scene: Scene, servers: Record<string, McpServer>, launch: Launch) {
  const toolsets = new Map<string, Toolset>();
  const sessions = new Map<string, StreamableHTTPServerTransport>();
  const clients = new Set<Transport>();

  function serverSide(name: string, server: McpServer): Transport {
    if ("url" in server)
      return new StreamableHTTPClientTransport(new URL(server.url), { requestInit: { headers: server.headers } });
    const { child, end } = launch(name, server);
    const transport = lines(child.process.stdout as Readable, child.process.stdin as Writable);
    const close = transport.close.bind(transport);
    return Object.assign(transport, { close: () => close().then(end) });
  }

  async function join(name: string, client: Transport): Promise<void> {
    const given = Object.hasOwn(servers, name) ? servers[name] : undefined;
    if (!given) throw new Error(`There is no MCP server "${name}". Name it under \`mcp\` in the study.`);
    if (clients.size >= MOST_SESSIONS) throw new Error(`${MOST_SESSIONS} MCP sessions are open already.`);
    const toolset = toolsets.get(name) ?? { removed: new Set(), described: new Map(), keyed: new Set() };
    toolsets.set(name, toolset);
    const server = serverSide(name, given);
    relay(scene, client, server, toolset);
    const { onclose } = client;
    clients.add(client);
    client.onclose = () => {
      clients.delete(client);
      onclose?.();
    };
    await server.start();
  }

  return {
    async overStdio(name: string, socket: Duplex): Promise<void> {
      const client = lines(socket, socket);
      await join(name, client);
      socket.write("HTTP/1.1 101 Switching Protocols\r\nconnection: upgrade\r\nupgrade: mcp\r\n\r\n");
      await client.start();
    },

    async overHttp(name: string, incoming: IncomingMessage, response: ServerResponse): Promise<void> {
      const id = string(incoming.headers["mcp-session-id"]);
      if (id && !sessions.has(id))
        return sendJson(response, 404, { error: { code: -32001, message: "Session not found" } });
      const transport: StreamableHTTPServerTransport =
        sessions.get(id) ??
        new StreamableHTTPServerTransport({
          sessionIdGenerator: randomUUID,
          onsessioninitialized: (fresh) => join(name, transport).then(() => void sessions.set(fresh, transport)),
          onsessionclosed: (old) => void sessions.delete(old),
        });
      await transport.handleRequest(incoming, response);
    },

    close: () => Promise.allSettled([...clients].map((client) => client.close())),
  };
}
