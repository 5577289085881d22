import { once } from "node:events";
import { request } from "node:http";
import { Toxiproxy } from "toxiproxy-node-client";
import { describe, expect, it } from "vitest";
import { project } from "../support/cli.ts";
import { freePort, until } from "../support/wait.ts";
import { dial, echoServer, elapsed, proxyServer, tcpServer } from "./support.ts";

async function withClient(upstream = undefined) {
  const server = await proxyServer();
  const toxiproxy = new Toxiproxy(server.url);
  const proxy = await toxiproxy.createProxy({
    name: "redis",
    listen: "localhost:0",
    upstream: upstream ?? (await echoServer()),
  });
  return { ...server, toxiproxy, proxy };
}

describe("with toxiproxy-node-client", () => {
  it("creates, lists, disables, resets and removes proxies", async () => {
    const { toxiproxy, proxy } = await withClient();
    expect(JSON.parse(await toxiproxy.getVersion()).version).toMatch(/^2\./);
    expect(Object.keys(await toxiproxy.getAll())).toEqual(["redis"]);
    const longLived = dial(proxy.listen);
    await longLived.say("hello");
    await proxy.addToxic({ type: "timeout", toxicity: 0 });

    expect((await proxy.update({ ...proxy.toJson(), enabled: false })).enabled).toBe(false);
    await longLived.closed;
    expect(await dial(proxy.listen).closed).toBe("ECONNREFUSED");
    await toxiproxy.reset();
    expect(await dial(proxy.listen).say("back")).toBe("back");
    await expect(proxy.getToxic("timeout_downstream")).rejects.toThrow("404");

    await proxy.remove();
    expect(await dial(proxy.listen).closed).toBe("ECONNREFUSED");
    await expect(toxiproxy.get("redis")).rejects.toThrow("404");
  });

  it("populate leaves an unchanged proxy and its connections alone, and replaces a changed one", async () => {
    const { toxiproxy, proxy } = await withClient();
    const client = dial(proxy.listen);
    await client.say("hello");
    const same = { name: "redis", listen: proxy.listen.replace("127.0.0.1", "localhost"), upstream: proxy.upstream };
    expect(Object.keys(await toxiproxy.populate([same, { name: "b", upstream: proxy.upstream }]))).toEqual([
      "redis",
      "b",
    ]);
    expect(await client.say("still")).toBe("still");
    await toxiproxy.populate([{ ...same, upstream: await tcpServer((socket) => socket.end("other")) }]);
    await client.closed;
    expect(await dial(proxy.listen).say("12345")).toBe("other");
  });

  it("adds, updates and removes a toxic, and counts its hits", async () => {
    const { proxy, api } = await withClient();
    const client = dial(proxy.listen);
    const toxic = await proxy.addToxic({ type: "latency", attributes: { latency: 80 } });
    const shown = { name: "latency_downstream", type: "latency", stream: "downstream", toxicity: 1 };
    expect(toxic.toJson()).toEqual({ ...shown, attributes: { latency: 80, jitter: 0 } });
    expect(await elapsed(() => client.say("a"))).toBeGreaterThanOrEqual(80);
    expect((await toxic.update({ attributes: { jitter: 5 } })).attributes).toEqual({ latency: 80, jitter: 5 });
    await client.say("b");
    await toxic.update({ toxicity: 0 });
    await client.say("c");
    expect((await api("GET", "/proxies/redis/toxics")).body).toMatchObject([{ hits: 2 }]);
    expect((await api("GET", "/metrics")).body).toContain('hits_total{proxy="redis",toxic="latency_downstream"} 2');
    await toxic.remove();
    expect((await api("GET", "/proxies/redis")).body.toxics).toEqual([]);
  });

  it.each([
    ["bandwidth", { rate: 1 }, 100, "x".repeat(100)],
    ["bandwidth", { rate: 0 }, 0, "x".repeat(100)],
    ["slicer", { average_size: 20, delay: 10_000 }, 40, "x".repeat(100)],
    ["limit_data", { bytes: 10 }, 0, "end"],
    ["reset_peer", { timeout: 50 }, 50, "ECONNRESET"],
    ["timeout", { timeout: 50 }, 50, "end"],
    ["noop", {}, 0, "x".repeat(100)],
  ])("%s %j takes at least %d ms", async (type, attributes, least, result) => {
    const { proxy } = await withClient();
    await proxy.addToxic({ type, attributes });
    const say = async () => expect(await dial(proxy.listen).say("x".repeat(100))).toBe(result);
    expect(await elapsed(say)).toBeGreaterThanOrEqual(least);
  });

  it("slow_close delays the close, and timeout 0 closes only when it is removed", async () => {
    const { proxy } = await withClient(await tcpServer((socket) => socket.on("data", () => socket.end("bye"))));
    await proxy.addToxic({ type: "slow_close", attributes: { delay: 80 } });
    expect(await elapsed(() => dial(proxy.listen).say("long request"))).toBeGreaterThanOrEqual(80);
    const toxic = await proxy.addToxic({ type: "timeout", stream: "upstream" });
    const client = dial(proxy.listen);
    client.socket.write("dropped");
    await until(async () => (await (await fetch(toxic.getPath())).json()).hits === 1);
    expect(client.ending).toBeNull();
    await toxic.remove();
    expect([await client.closed, client.text()]).toEqual(["end", ""]);
  });
});

describe("the API", () => {
  it("gives Toxiproxy's statuses and messages", async () => {
    const { api, proxy } = await withClient();
    const { listen, upstream } = proxy;
    const toxics = "/proxies/redis/toxics";
    await api("POST", toxics, { Type: "latency", Name: "slow", attributes: null, unknown: 1 });
    for (const [method, path, body, status, error] of [
      ["POST", "/proxies", "{", 400, "bad request body"],
      ["POST", "/proxies", { upstream }, 400, "missing required field: name"],
      ["POST", "/proxies", { name: "a" }, 400, "missing required field: upstream"],
      ["POST", "/proxies", { name: "redis", upstream }, 409, "proxy already exists"],
      ["POST", "/proxies", { name: "a", listen, upstream }, 500, "is taken"],
      [
        "POST",
        "/populate",
        [{ name: "a", upstream }, { name: "b" }],
        400,
        "missing required field: upstream at proxy 2",
      ],
      ["GET", "/proxies/a", undefined, 404, "proxy not found"],
      ["POST", toxics, { type: "constructor" }, 400, "invalid toxic type"],
      ["POST", toxics, { type: "latency", stream: "both" }, 400, "stream was invalid"],
      ["POST", toxics, { type: "latency", attributes: { latency: "1s" } }, 400, "bad request body: attributes.latency"],
      ["POST", toxics, { type: "noop", name: "slow" }, 409, "toxic already exists"],
      ["PATCH", `${toxics}/fast`, {}, 404, "toxic not found"],
      ["PUT", "/proxies", {}, 405, "method not allowed"],
      ["PUT", "/proxies/redis/faults/a", { fault: { type: "reset" } }, 400, "deadline_ms: this key is required"],
      ["PUT", "/proxies/redis/faults/a", { fault: { type: "latancy" }, deadline_ms: 1 }, 400, 'Did you mean "latency"'],
      ["PUT", "/proxies/redis/faults/a", { fault: { type: "error" }, deadline_ms: 1 }, 400, "protocol: http"],
    ]) {
      expect(await api(method, path, body)).toMatchObject({
        status,
        body: { status, error: expect.stringContaining(error) },
      });
    }
  });

  it("ends a toxic at its deadline", async () => {
    const { api, proxy } = await withClient();
    await api("POST", "/proxies/redis/toxics", {
      type: "latency",
      attributes: { latency: 3_600_000 },
      deadline_ms: 300,
    });
    expect(await dial(proxy.listen).say("soon")).toBe("soon");
    expect((await api("GET", "/proxies/redis/toxics")).body).toEqual([]);
  });

  it("refuses browsers", async () => {
    const { url } = await proxyServer();
    for (const headers of [
      { "user-agent": "Mozilla/5.0" },
      { origin: "http://localhost" },
      { "sec-fetch-site": "none" },
    ]) {
      const response = await new Promise((resolve) =>
        request(`${url}/reset`, { method: "POST", headers }, resolve).end(),
      );
      expect(response.resume().statusCode).toBe(403);
    }
  });

  it("will not listen beyond loopback without a token, and asks for one that is set", async () => {
    const refused = await project().agent(["proxy", "--host", "0.0.0.0", "--port", "0"]);
    expect([refused.code, refused.json.error.type]).toEqual([1, "token-required"]);
    const { api } = await proxyServer([], { env: { SHAKEDOWN_PROXY_TOKEN: "s3cret" } });
    const status = async (authorization) => (await api("GET", "/proxies", undefined, { authorization })).status;
    const tried = ["", "Bearer wrong", "Bearer s3cret", `Basic ${btoa("any:s3cret")}`];
    expect(await Promise.all(tried.map(status))).toEqual([401, 401, 200, 200]);
  });
});

describe("--config", () => {
  it("reads Toxiproxy's file as an editor may save it, and stops cleanly", async () => {
    const [listen, upstream] = [`127.0.0.1:${await freePort()}`, await echoServer()];
    const proxies = [
      { name: "café", listen, upstream },
      { name: "off", upstream, enabled: false, protocol: "HTTP" },
    ];
    const files = { "my config.json": `\uFEFF${JSON.stringify(proxies, null, "\t").replaceAll("\n", "\r\n")}` };
    const { api, stop } = await proxyServer(["--config", "my config.json"], { files });
    expect((await api("GET", "/proxies")).body).toMatchObject({ café: { enabled: true }, off: { enabled: false } });
    expect(await dial(listen).say("hello")).toBe("hello");
    expect((await stop()).code).toBe(0);
  });

  it.each([
    ['[{"name": "a"}]', "c.json: missing required field: upstream at proxy 1"],
    ['{"name": "a"}', "should be a list"],
    ['[{"name": "a", "upstream": "nowhere"}]', 'Proxy "a"'],
  ])("refuses %s", async (content, message) => {
    const { code, stderr } = await project({ "c.json": content }).run(["proxy", "--port", "0", "--config", "c.json"]);
    expect([code, stderr]).toEqual([1, expect.stringContaining(message)]);
  });
});

it("holds reset_peer to its stream, so the request arrives", async () => {
  let seen = "";
  const upstream = await tcpServer((socket) =>
    socket.on("data", (bytes) => socket.write(bytes, () => (seen += bytes))),
  );
  const { api } = await proxyServer();
  const { body } = await api("POST", "/proxies", { name: "shop", upstream });
  await api("POST", "/proxies/shop/toxics", { type: "reset_peer" });
  expect([await dial(body.listen).say("pay"), seen]).toEqual(["ECONNRESET", "pay"]);
});

it("refuses a body over 4 MiB, whether or not its length is given", async () => {
  const { url } = await proxyServer();
  for (const headers of [{ "content-length": 5e6 }, { "transfer-encoding": "chunked" }]) {
    const call = request(`${url}/populate`, { method: "POST", headers }).on("error", () => {});
    call.write(" ".repeat(headers["content-length"] ? 1 : 4 * 2 ** 20 + 1));
    expect((await once(call, "response"))[0].statusCode).toBe(413);
    call.destroy();
  }
});
