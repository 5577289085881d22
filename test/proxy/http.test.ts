import { once } from "node:events";
import { Agent, createServer, request } from "node:http";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it, onTestFinished } from "vitest";
import { freePort, until } from "../support/wait.ts";
import { arm, dial, elapsed, hitsReach, hosted, proxyTo, tcpServer } from "./support.ts";

/** An HTTP proxy to a real server, and a client that keeps one connection alive. */
async function site(form = (address) => address) {
  const seen = [];
  const server = createServer(async (incoming, response) => {
    const body = await text(incoming).catch(() => null);
    if (body === null) return;
    seen.push(`${incoming.method} ${incoming.url}`);
    if (incoming.url === "/chunked") response.write("first,");
    else if (incoming.url === "/empty") response.statusCode = 204;
    else if (incoming.method === "HEAD") response.setHeader("content-length", 1000);
    response.end(incoming.url === "/host" ? incoming.headers.host : body || "0123456789");
  });
  server.on("upgrade", (_incoming, socket, early) => {
    socket.write(`HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: echo\r\n\r\n${early}`);
    socket.pipe(socket);
  });
  const upstream = await hosted(server);
  const proxy = await proxyTo(form(upstream), { protocol: "http" });
  const agent = new Agent({ keepAlive: true, maxSockets: 1 });
  onTestFinished(() => agent.destroy());
  const call = async (line, { body = "", headers = {} } = {}) => {
    const [method, path] = line.split(" ");
    const outgoing = request({ host: proxy.host, port: proxy.port, method, path, headers, agent });
    if (headers.expect) outgoing.on("continue", () => outgoing.end(body)).flushHeaders();
    else outgoing.end(body);
    const [response] = await once(outgoing, "response");
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  };
  return { proxy, upstream, seen, call };
}

const get = (path) => `GET ${path} HTTP/1.1\r\nHost: shop\r\n\r\n`;
const statuses = (client) => [...client.text().matchAll(/HTTP\/1\.1 (\d+)/g)].map(([, status]) => Number(status));

describe("passing through", () => {
  it("follows lengths, chunks, HEAD, 204 and 100-continue on one connection", async () => {
    const { proxy, call } = await site();
    expect((await call("POST /", { body: "sized" })).body).toBe("sized");
    expect((await call("POST /chunked", { body: "up", headers: { "transfer-encoding": "chunked" } })).body).toBe(
      "first,up",
    );
    expect(await call("HEAD /")).toMatchObject({ body: "", headers: { "content-length": "1000" } });
    expect((await call("GET /empty")).status).toBe(204);
    expect((await call("PUT /", { body: "go on", headers: { expect: "100-continue" } })).body).toBe("go on");
    expect(await proxy.counters()).toMatchObject({ connections: 1, exchanges: 5, failed: 0 });
  });

  it("keeps Host for a host:port upstream, and rewrites it for a URL", async () => {
    const plain = await site();
    expect((await plain.call("GET /host")).body).toBe(plain.proxy.address);
    const named = await site((address) => `http://${address}`);
    expect((await named.call("GET /host")).body).toBe(named.upstream);
  });

  it("tunnels after an upgrade, early bytes included, and faults reach the tunnel", async () => {
    const { proxy } = await site();
    const client = dial(proxy.address);
    client.socket.write("GET /live HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: echo\r\n\r\n\x00early");
    await until(() => client.text().endsWith("\r\n\r\n\x00early"));
    expect(await client.say("\x01not http\n\n")).toBe("\x01not http\n\n");
    await arm(proxy, { type: "reset", match: { path: "/live" } });
    expect(await client.say("more")).toBe("ECONNRESET");
  });

  it("goes on with HTTP when an upgrade is declined", async () => {
    const proxy = await proxyTo(await hosted(createServer((_, response) => response.end())), { protocol: "http" });
    await arm(proxy, { type: "error", match: { path: "/next" } });
    const client = dial(proxy.address);
    client.socket.write(`GET / HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: h2c\r\n\r\n${get("/next")}`);
    await until(() => statuses(client).length === 2);
    expect(statuses(client)).toEqual([200, 503]);
  });

  it("delivers a body that ends with the connection, to a client that has stopped sending", async () => {
    const upstream = await tcpServer((socket) =>
      socket.resume().on("end", () => socket.end("HTTP/1.0 200 OK\r\n\r\nall")),
    );
    const client = dial((await proxyTo(upstream, { protocol: "http" })).address, { allowHalfOpen: true });
    client.socket.end(get("/"));
    expect([await client.closed, client.text()]).toEqual(["end", "HTTP/1.0 200 OK\r\n\r\nall"]);
  });

  it("answers 502 with the cause when the upstream is down, but `error` still answers", async () => {
    const proxy = await proxyTo(`127.0.0.1:${await freePort()}`, { protocol: "http" });
    await arm(proxy, { type: "error", status: 429, match: { path: "/own" } });
    expect((await fetch(`http://${proxy.address}/own`)).status).toBe(429);
    const response = await fetch(`http://${proxy.address}/`);
    expect([response.status, await response.text()]).toEqual([502, expect.stringContaining("ECONNREFUSED")]);
    expect((await proxy.counters()).exchanges).toBe(0);
  });

  it.each([
    "POST / HTTP/1.1\r\nContent-Length: 2\r\nTransfer-Encoding: chunked\r\n\r\n",
    "POST / HTTP/1.1\r\nContent-Length: 2\r\nContent-Length: 3\r\n\r\n",
    "GET / HTTP/1.1\nHost: a\n\n",
    "\x16\x03\x01",
    `GET / HTTP/1.1\r\nCookie: ${"x".repeat(70_000)}`,
  ])("answers 400 to bad request %#, after the good one before it, and forwards nothing of it", async (bad) => {
    const { proxy, seen } = await site();
    const client = dial(proxy.address);
    client.socket.write(get("/good") + bad + get("/after"));
    expect([await client.closed, statuses(client), seen]).toEqual(["end", [200, 400], ["GET /good"]]);
    expect((await proxy.counters()).bytes_to_upstream).toBe(get("/good").length);
  });

  it("answers 502 to an ambiguous response", async () => {
    const reply = "HTTP/1.1 200 OK\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n";
    const proxy = await proxyTo(await tcpServer((socket) => socket.on("data", () => socket.write(reply))), {
      protocol: "http",
    });
    const response = await fetch(`http://${proxy.address}/`);
    expect([response.status, await response.text()]).toEqual([502, expect.stringContaining("both Content-Length")]);
  });
});

describe("faults", () => {
  it("fails exactly the first two POST /pay on one kept-alive connection", async () => {
    const { proxy, seen, call } = await site();
    const fault = await arm(proxy, { type: "error", times: 2, match: { method: "post", path: "/pay" } });
    const got = [];
    for (const line of ["POST /pay", "GET /health", "GET /pay", "POST /pay?n=2", "POST /pay", "GET /health"]) {
      got.push((await call(line, { body: line.startsWith("POST") ? "order" : "" })).status);
    }
    expect(got).toEqual([503, 200, 200, 503, 200, 200]);
    expect(seen).toEqual(["GET /health", "GET /pay", "POST /pay", "GET /health"]);
    expect([await fault.hits(), (await proxy.counters()).connections]).toEqual([2, 1]);
  });

  it("error sends its status, headers and JSON body, and no body to HEAD", async () => {
    const { proxy, call } = await site();
    const match = { header: "X-Tenant: bl*" };
    await arm(proxy, {
      type: "error",
      status: 429,
      headers: { "Retry-After": 2 },
      body: { error: "più tardi" },
      match,
    });
    const headers = { "x-tenant": "blue" };
    expect((await call("HEAD /", { headers })).body).toBe("");
    expect(await call("GET /", { headers })).toMatchObject({
      status: 429,
      headers: { "retry-after": "2", "content-type": "application/json" },
      body: '{"error":"più tardi"}',
    });
    expect((await call("GET /", { headers: { "x-tenant": "red" } })).status).toBe(200);
    const waiting = await call("PUT /", { body: "x", headers: { ...headers, expect: "100-continue" } });
    expect(waiting).toMatchObject({ status: 429, headers: { connection: "close" } });
  });

  it("keeps its own responses in order among 600 pipelined requests", async () => {
    const { proxy } = await site();
    await arm(proxy, { type: "error", match: { path: "/bad/*" } });
    const paths = Array.from({ length: 600 }, (_, at) => (at % 3 === 1 ? `/bad/${at}` : `/${at}`));
    const client = dial(proxy.address);
    client.socket.write(paths.map(get).join(""));
    await until(() => statuses(client).length === 600);
    expect(statuses(client)).toEqual(paths.map((path) => (path.startsWith("/bad") ? 503 : 200)));
  });

  it("stops reading a client that never reads the proxy's own responses, until it does", async () => {
    const { proxy } = await site();
    const fault = await arm(proxy, { type: "error", body: "x".repeat(2000) });
    const socket = connect(proxy.port, proxy.host);
    onTestFinished(() => void socket.destroy());
    socket.write(get("/").repeat(50_000));
    await hitsReach(fault, 1000);
    await sleep(500);
    expect(await fault.hits()).toBeLessThan(25_000);
    socket.resume();
    await hitsReach(fault, 50_000);
  });

  it("latency delays a message once, and only where it matches", async () => {
    const { proxy, call } = await site();
    const fault = await arm(proxy, { type: "latency", delay: "50ms", match: { path: "/chunked" } });
    await call("GET /");
    expect(await elapsed(() => call("GET /chunked"))).toBeGreaterThanOrEqual(50);
    expect(await fault.tally()).toMatchObject({ hits: 1, delays: 1 });
  });

  it.each([
    [{}, "/", "\r\n\r\n01234"],
    [{ bytes: 8 }, "/chunked", "first,\r\na\r\n01"],
  ])("truncate %j cuts the body of %s", async (params, path, ending) => {
    const { proxy } = await site();
    await arm(proxy, { type: "truncate", ...params });
    const client = dial(proxy.address);
    client.socket.write(get(path));
    await client.closed;
    expect(client.text().slice(-ending.length)).toBe(ending);
  });

  it("corrupt changes the body and leaves the framing", async () => {
    const { proxy, call } = await site();
    await arm(proxy, { type: "corrupt", bytes: 100 });
    const response = await fetch(`http://${proxy.address}/chunked`);
    const body = Buffer.from(await response.arrayBuffer());
    expect([...body].filter((byte, at) => byte !== "first,0123456789".charCodeAt(at))).toHaveLength(16);
    expect((await call("GET /empty")).status).toBe(204);
  });

  it("lost_reply lets 100 Continue through, so the request is really delivered; refuse delivers none", async () => {
    const { proxy, seen, call } = await site();
    await arm(proxy, { type: "lost_reply", match: { path: "/pay" } });
    await arm(proxy, { type: "refuse", match: { path: "/closed" } });
    const reset = { code: "ECONNRESET" };
    await expect(call("POST /pay", { body: "order", headers: { expect: "100-continue" } })).rejects.toMatchObject(
      reset,
    );
    await expect(call("GET /closed")).rejects.toMatchObject(reset);
    await call("GET /health");
    expect(seen).toEqual(["POST /pay", "GET /health"]);
  });
});
