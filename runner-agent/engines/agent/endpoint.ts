import { once } from "node:events";
import { closeSync, mkdirSync, openSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { createServer as createListener, type Socket } from "node:net";
import { basename, join } from "node:path";
import { messageOf } from "../../../app/core/errors.ts";
import type { egressProxy } from "./egress/proxy.ts";
import { whileOpen } from "./http.ts";
import { bodyOf, parseObject, sendJson } from "./json.ts";
import { INSIDE, type Job } from "./layout.ts";
import type { toolGate } from "./tools/gate.ts";
import type { McpProxy } from "./tools/mcp.ts";

export interface Services {
  model(incoming: IncomingMessage, response: ServerResponse): Promise<void>;
  gate: ReturnType<typeof toolGate>;
  egress: ReturnType<typeof egressProxy>;
  mcp: McpProxy | null;
  /** Each is handed out once, to the sandbox that starts with its ticket. */
  jobs: Map<string, Job>;
}

export interface Endpoint {
  /** Cuts every connection, and resolves when no request is still being handled. */
  hangUp(): Promise<void>;
  close(): Promise<void>;
}

const MOST_CONNECTIONS = 256;
const OURS = new Set([`127.0.0.1:${INSIDE.port}`, `localhost:${INSIDE.port}`, "localhost"]);

/** One repetition's sockets, in `folder`. Whatever arrives on them is that repetition's, and is not trusted. */
export async function openEndpoint(folder: string, services: Services): Promise<Endpoint> {
  const sockets = new Set<Socket>();
  const handling = new Set<Promise<unknown>>();
  const server = createServer({ requestTimeout: 0, keepAliveTimeout: 0 }, (incoming, response) => {
    const work = route(incoming, response, services).catch((error) => {
      if (response.headersSent) response.destroy();
      else sendJson(response, 502, { error: { message: messageOf(error) } });
    });
    handling.add(work);
    void work.then(() => handling.delete(work));
  });
  server.on("connect", ({ url = "" }: IncomingMessage, socket: Socket, head: Buffer) => {
    socket.unshift(head);
    if (!URL.canParse(`https://${url}`)) return void socket.destroy();
    if (!OURS.has(url))
      return void services.egress.tunnel(new URL(`https://${url}`), socket).catch(() => socket.destroy());
    socket.write("HTTP/1.1 200 Connection established\r\n\r\n");
    server.emit("connection", socket);
  });
  server.on("upgrade", ({ url = "" }: IncomingMessage, socket: Socket) => {
    const [, name] = /^\/mcp\/(.*)/.exec(url) ?? [];
    const joined =
      (name && services.mcp?.overStdio(name, socket)) ||
      Promise.reject(new Error("The study names no such MCP server."));
    joined.catch((error) => socket.end(`HTTP/1.1 404 Not Found\r\nconnection: close\r\n\r\n${messageOf(error)}`));
  });
  const tls = createListener({ pauseOnConnect: true }, (socket) => services.egress.open(socket, true));

  mkdirSync(folder, { recursive: true });
  // A socket's path is limited to about 100 bytes, and a folder's descriptor gives it a short one.
  const descriptor = openSync(folder, "r");
  const short = process.platform === "linux" ? `/proc/self/fd/${descriptor}` : folder;
  for (const [listener, path] of [
    [server, INSIDE.socket],
    [tls, INSIDE.tlsSocket],
  ] as const) {
    listener.maxConnections = MOST_CONNECTIONS;
    listener.on("connection", (socket: Socket) => {
      sockets.add(socket.on("error", () => {}).once("close", () => sockets.delete(socket)));
    });
    await once(listener.listen(join(short, basename(path))), "listening");
  }

  async function hangUp() {
    await services.mcp?.close();
    for (const socket of sockets) socket.destroy();
    await Promise.all(handling);
  }
  return {
    hangUp,
    async close() {
      server.close();
      tls.close();
      closeSync(descriptor);
      await hangUp();
    },
  };
}

async function route(incoming: IncomingMessage, response: ServerResponse, services: Services): Promise<void> {
  const { url: target = "", headers } = incoming;
  const byName = target.startsWith("/");
  const url = new URL(byName ? `http://${headers.host}${target}` : target);
  if (!OURS.has(url.host) || (!byName && url.port === ""))
    return services.egress.request(url, incoming, response, byName);

  incoming.url = url.pathname + url.search;
  const [, service, name = ""] = url.pathname.split("/");
  if (service === "mcp" && services.mcp) return services.mcp.overHttp(name, incoming, response);
  if (service === "resolve")
    return sendJson(response, 200, services.egress.resolves((await bodyOf(incoming)).toLowerCase()));
  if (service === "start" && services.jobs.has(name)) {
    sendJson(response, 200, services.jobs.get(name));
    return void services.jobs.delete(name);
  }
  if (service !== "gate") return services.model(incoming, response);
  const hook = parseObject(await bodyOf(incoming));
  if (!hook?.tool_name || !hook.hook_event_name)
    return sendJson(response, 400, "Send JSON with hook_event_name and tool_name.");
  sendJson(response, 200, await services.gate(hook, whileOpen(response)));
}
