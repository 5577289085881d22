import { once } from "node:events";
import { connect, createServer } from "node:net";
import { onTestFinished } from "vitest";
import { NetworkFault } from "../../app/core/faults/index.ts";
import { startProxy } from "../../runner-agent/proxy/index.ts";
import { project } from "../support/cli.ts";
import { listen, until } from "../support/wait.ts";

/** Listens until the test ends, and gives its address. */
export async function hosted(server) {
  server.on("connection", (socket) => {
    socket.on("error", () => {});
    sockets.push(socket);
  });
  const sockets = [];
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return `127.0.0.1:${await listen(server)}`;
}

export const tcpServer = (onSocket) => hosted(createServer({ allowHalfOpen: true, noDelay: true }, onSocket));
export const echoServer = () => tcpServer((socket) => socket.pipe(socket));

/** Arms a fault as it is written in a file. */
export const arm = (proxy, fault, options = {}) =>
  proxy.arm(NetworkFault.parse(fault), { seed: 1, stream: "test", deadlineMs: Infinity, ...options });

export async function proxyTo(upstream, options = {}) {
  const proxy = await startProxy({ name: "test", upstream, ...options });
  onTestFinished(() => proxy.close());
  return proxy;
}

/** A client that keeps what it gets. `closed` gives "end", or the error's code. */
export function dial(address, options = {}) {
  const [host, port] = address.split(":");
  const socket = connect({ host, port: Number(port), noDelay: true, ...options });
  onTestFinished(() => void socket.destroy());
  const chunks = [];
  socket.on("data", (chunk) => chunks.push(chunk));
  const client = {
    socket,
    chunks,
    ending: null,
    bytes: () => Buffer.concat(chunks),
    text: () => client.bytes().toString("latin1"),
    closed: new Promise((resolve) => socket.on("end", () => resolve("end")).on("error", ({ code }) => resolve(code))),
    /** Sends `text`, and gives as many bytes of reply, or how the connection closed. */
    async say(text) {
      const from = client.bytes().length;
      socket.write(text);
      while (client.bytes().length < from + text.length) {
        const ending = await Promise.race([
          once(socket, "data").then(
            () => null,
            () => client.closed,
          ),
          client.closed,
        ]);
        if (ending) return ending;
      }
      return client.text().slice(from);
    },
  };
  client.closed.then((ending) => {
    client.ending = ending;
  });
  return client;
}

export const hitsReach = (fault, count = 1) => until(async () => (await fault.hits()) >= count);

export async function elapsed(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** The built `shakedown proxy`, with a function that calls its API. */
export async function proxyServer(args = [], { files = {}, env = {} } = {}) {
  const started = project(files, env).start(["proxy", "--port", "0", "--output", "agent", ...args]);
  await until(() => started.output.stdout.endsWith("}\n"));
  const { url, error } = JSON.parse(started.output.stdout);
  if (!url) throw new Error(error.message);
  const api = async (method, path, body = undefined, headers = {}) => {
    const response = await fetch(url + path, {
      method,
      headers,
      body: typeof body === "object" ? JSON.stringify(body) : body,
    });
    const text = await response.text();
    return { status: response.status, body: /^[[{]/.test(text) ? JSON.parse(text) : text };
  };
  return { ...started, url, api };
}
