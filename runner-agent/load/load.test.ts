import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { createServer as createTcpServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { countOf, countWithin } from "../../app/core/histogram.ts";
import { fellBehind, mergeTallies } from "../../app/core/load.ts";
import { project } from "../../test/support/cli.ts";
import { has } from "../../test/support/programs.ts";
import { freePort, listen, until } from "../../test/support/wait.ts";
import { startLoad } from "./load.ts";

async function serve(handler, server = createServer(handler)) {
  onTestFinished(() => {
    server.close();
    server.closeAllConnections?.();
  });
  return `http://127.0.0.1:${await listen(server)}`;
}

const answering = (reply) =>
  serve(
    null,
    createTcpServer((socket) => socket.on("error", () => {}).once("data", () => socket.end(reply))),
  );

function begin(url, options = {}) {
  const samples = [];
  const onSample = (sample) => samples.push(sample);
  const load = startLoad({ requests: [{ url }], rate: 200, timeoutMs: 30_000, seed: 1, onSample, ...options });
  onTestFinished(load.abort);
  return { load, samples };
}

async function total(url, options = {}, count = 20) {
  const { load } = begin(url, options);
  await until(() => load.current.tally().requests >= count);
  await load.stop();
  return load.current.done;
}

const due = (tally) => tally.requests + tally.dropped;

test("every due request is in exactly one slice, and the slices tile time", async () => {
  let seen = 0;
  const { load, samples } = begin(await serve((_, reply) => reply.end(`${++seen}`)), { rate: 1000 });
  const windows = [load.current];
  for (const name of ["empty", "a", "b"]) {
    windows.push(load.window(name, { sampleMs: 70 }));
    if (name !== "empty") await sleep(250);
  }
  await load.stop();
  let offset = 0;
  for (const sample of samples) {
    expect(sample.offset_ms).toBe(offset);
    expect(due(sample)).toBe(sample.duration_ms);
    offset += sample.duration_ms;
  }
  expect(mergeTallies(samples)).toMatchObject({ requests: seen, failures: 0 });
  for (const window of windows) {
    expect(await window.done).toEqual(mergeTallies(samples.filter((sample) => sample.window === window.name)));
  }
});

test("load goes on while replies are held, and a request stays in the window where it was due", async () => {
  let held = [];
  const { load } = begin(await serve((_, reply) => (held ? held.push(reply) : reply.end())));
  const first = load.current;
  await until(() => held.length >= 30);
  const second = load.window("second");
  await sleep(120);
  expect(first.tally().requests).toBe(0);
  for (const reply of held) reply.writeHead(503).end();
  held = null;
  const tally = await first.done;
  expect(tally.errors["503"]).toBeGreaterThanOrEqual(30);
  expect(countWithin(tally.failed_latency, 100).possibly).toBe(0);
  expect(due(tally)).toBe(Math.ceil(second.offsetMs / 5));
});

test("method, headers, login and body arrive as written", async () => {
  const seen = [];
  const url = await serve(async (request, reply) => {
    seen.push({ ...request.headers, method: request.method, url: request.url, body: `${await request.toArray()}` });
    reply.end();
  });
  const request = { method: "post", headers: { "X-Cart": "7", "Content-Length": "999" }, body: "café" };
  await total(url, { requests: [{ ...request, url: `${url.replace("//", "//a:b%40@")}/a b?q=é#x` }] }, 1);
  expect(seen[0]).toMatchObject({
    method: "POST",
    url: "/a%20b?q=%C3%A9",
    "x-cart": "7",
    authorization: `Basic ${btoa("a:b@")}`,
    body: "café",
  });
});

test.each([
  [{ url: "localhost:3000" }, /http:\/\//],
  [{ url: "http://127.0.0.1/", method: "GET /x" }, /method/],
  [{ url: "http://127.0.0.1/", headers: { a: "1\r\nb: 2" } }, /header/],
  [{ url: "http://127.0.0.1/", weight: 0 }, /weights/],
])("refuses %j before sending anything", (request, message) => {
  expect(() => startLoad({ requests: [request], rate: 1, timeoutMs: 1, seed: 1 })).toThrow(message);
});

test.each([
  ["HTTP/1.0 200 OK\r\n\r\nuntil the close", null],
  ["HTTP/1.1 302 Found\r\nconnection: close\r\ncontent-length: 0\r\n\r\n", null],
  ["HTTP/1.0 404 Not Found\r\n\r\n", "404"],
  ["HTTP/1.1 200 OK\r\ncontent-length: 10\r\n\r\nshort", "closed"],
  ["-ERR unknown command\r\n", "invalid-reply"],
  ["", "closed"],
])("a reply of %j ends as %s", async (reply, cause) => {
  const tally = await total(await answering(reply));
  expect(tally.errors).toEqual(cause ? { [cause]: tally.requests } : {});
});

test.each([
  [{ status: [404] }, "404 X\r\n\r\n", null],
  [{ status: [200] }, "302 X\r\n\r\n", "302"],
  [{ contains: ["café", "data"], lacks: ["errors"] }, '200 X\r\nX: errors\r\n\r\n{"data":"café"}', null],
  [{ contains: ["café", "data"] }, '200 X\r\nX: café\r\n\r\n{"data":1}', "wrong-body"],
  [{ lacks: ["errors"] }, '200 X\r\n\r\n{"errors":[]}', "wrong-body"],
  [{ lacks: ["errors"] }, '500 X\r\n\r\n{"errors":[]}', "500"],
  [{ lacks: ["errors"] }, "200 X\r\nContent-Encoding: gzip\r\n\r\n...", "compressed-body"],
])("expecting %j, a reply of %j ends as %s", async (expected, reply, cause) => {
  const url = await answering(`HTTP/1.0 ${reply}`);
  const tally = await total(url, { requests: [{ url, expect: expected }] }, 3);
  expect(tally.errors).toEqual(cause ? { [cause]: tally.requests } : {});
});

test("a closed port and a silent server are failures with their causes", async () => {
  const refused = await total(`http://127.0.0.1:${await freePort()}`);
  expect(refused.errors).toEqual({ ECONNREFUSED: refused.requests });
  const silent = await total(await serve(() => {}), { timeoutMs: 200 });
  expect(silent.errors).toEqual({ timeout: silent.requests });
  expect(silent.failed_latency.ms).toEqual([200]);
});

test("the last second forgets what ended before it", async () => {
  let status = 500;
  const { load } = begin(await serve((_, reply) => reply.writeHead(status).end()));
  await until(() => load.recent().failures >= 10);
  status = 200;
  await until(() => load.recent().requests > 0 && load.recent().failures === 0);
  expect(load.recent().duration_ms).toBeLessThanOrEqual(1050);
});

test("a stall of this process is counted as lag and drops, not as the service's failure", async () => {
  const { load } = begin(await serve((_, reply) => reply.end()));
  await until(() => load.recent().requests > 0);
  const stalled = load.window("stalled");
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1300);
  load.window("after");
  const tally = await stalled.done;
  expect(tally.dropped).toBeGreaterThan(50);
  expect(countOf(tally.lag)).toBeGreaterThanOrEqual(tally.requests - 1);
  expect(tally.failures).toBe(0);
  expect(fellBehind(tally)).toBe(true);
});

test("requests past the connection limit are dropped, and abort settles everything at once", async () => {
  let seen = 0;
  const { load, samples } = begin(await serve(() => seen++), { maxConnections: 5 });
  await until(() => seen === 5 && load.current.tally().dropped > 10);
  load.abort();
  expect(mergeTallies(samples)).toEqual(await load.current.done);
  expect(await load.window("too late").done).toMatchObject({ requests: 0 });
  await load.stop();
  expect(seen).toBe(5);
});

test("a sample's callback may switch the window or abort", async () => {
  const { load, samples } = begin(await serve((_, reply) => reply.end()));
  const last = await new Promise((resolve) => {
    load.window("trial", { sampleMs: 50, onSample: () => resolve(load.window("last", { onSample: load.abort })) });
  });
  await last.done;
  await load.stop();
  expect(new Set(samples.map(({ offset_ms }) => offset_ms)).size).toBe(samples.length);
});

test.runIf(has("openssl"))(
  "https checks the certificate, and reads long replies on kept-alive connections",
  async () => {
    const { dir } = project();
    const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=test";
    execFileSync("openssl", [...request.split(" "), "-addext", "subjectAltName=IP:127.0.0.1"], {
      cwd: dir,
      stdio: "pipe",
    });
    const [key, cert] = ["key", "cert"].map((name) => readFileSync(`${dir}/${name}`, "utf8"));
    let reused = false;
    const server = createTlsServer({ key, cert }, ({ socket }, reply) => {
      reused ||= socket.bytesWritten > 0;
      reply.write("x".repeat(200_000));
      reply.end("!");
    });
    const url = (await serve(null, server)).replace("http", "https");
    expect((await total(url, { rate: 30, ca: cert }, 30)).errors).toEqual({});
    expect(reused).toBe(true);
    expect(Object.keys((await total(url, { rate: 30 }, 3)).errors)).toEqual(["DEPTH_ZERO_SELF_SIGNED_CERT"]);
  },
);
