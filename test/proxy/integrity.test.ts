import { createCipheriv } from "node:crypto";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { faultTypesFor } from "../../app/core/faults/index.ts";
import { BUDGET, held } from "../../runner-agent/proxy/stream/memory.ts";
import { until } from "../support/wait.ts";
import { arm, dial, echoServer, hitsReach, hosted, proxyTo, tcpServer } from "./support.ts";

/** No stretch of it is like another, so a gap or a swap cannot hide. */
const DATA = createCipheriv("aes-128-ctr", Buffer.alloc(16), Buffer.alloc(16)).update(Buffer.alloc(20e6));

const GENTLE = [
  { type: "latency", delay: "5ms", jitter: "5ms" },
  { type: "latency", delay: "1h" },
  { type: "bandwidth", rate: "40MB/s" },
  { type: "bandwidth", rate: "10KB/s" },
  { type: "blackhole" },
  { type: "slice", size: 30_000, variation: 29_000 },
  { type: "slow_close", delay: "1h" },
];
const HARSH = [
  { type: "reset" },
  { type: "reset", delay: "3ms" },
  { type: "refuse" },
  { type: "stall" },
  { type: "lost_reply" },
  { type: "limit_data", bytes: 700_001 },
  { type: "blackhole", discard: true },
  { type: "blackhole", close_after: "3ms" },
];

/** Each step toggles one fault, or whether the client reads. */
const changes = (faults) =>
  fc.array(
    fc.record({
      fault: fc.constantFrom(...faults, null),
      direction: fc.constantFrom("to-client", "to-upstream", "both"),
      pause: fc.integer({ min: 0, max: 6 }),
    }),
    { minLength: 4, maxLength: 20 },
  );

const HEAD = Buffer.from(`HTTP/1.1 200 OK\r\nContent-Length: ${DATA.length}\r\n\r\n`);
const PUT = Buffer.from(`PUT / HTTP/1.1\r\nContent-Length: ${DATA.length}\r\n\r\n`);

/** Streams 20 MB each way at once while the faults change. */
async function stream(protocol, steps) {
  const [request, response] = protocol === "http" ? [PUT, HEAD] : [Buffer.alloc(0), Buffer.alloc(0)];
  const [up, down] = [Buffer.concat([request, DATA]), Buffer.concat([response, DATA])];
  const arrived = [];
  const upstream = await tcpServer((socket) => {
    socket.once("data", () => socket.end(down)).on("data", (bytes) => arrived.push(bytes));
  });
  const proxy = await proxyTo(upstream, { protocol });
  const client = dial(proxy.address, { allowHalfOpen: true });
  client.socket.end(up);
  const on = new Map();
  for (const { fault, direction, pause } of steps) {
    if (!fault) client.socket[client.socket.isPaused() ? "resume" : "pause"]();
    else if (!on.has(fault)) on.set(fault, await arm(proxy, { ...fault, direction }));
    else {
      await on.get(fault).lift();
      on.delete(fault);
    }
    await sleep(pause);
  }
  for (const fault of on.values()) await fault.lift();
  client.socket.resume();
  await client.closed;
  await until(async () => (await proxy.counters()).active === 0);
  await proxy.close();
  const got = client.bytes();
  client.chunks.length = 0;
  return { up, down, got, arrived };
}

describe.each(["tcp", "http"])("in %s mode", (protocol) => {
  it("any order of changes to faults that only hold traffic leaves the stream whole", async () => {
    const property = fc.asyncProperty(changes(GENTLE), async (steps) => {
      const { up, down, got, arrived } = await stream(protocol, steps);
      expect(got.equals(down)).toBe(true);
      await until(() => arrived.reduce((sum, { length }) => sum + length, 0) === up.length);
      expect(Buffer.concat(arrived.splice(0)).equals(up)).toBe(true);
      expect(held).toEqual({ bytes: 0, lanes: 0 });
    });
    await fc.assert(property, { seed: 7, numRuns: 15, endOnFailure: true });
  });

  it("any order of changes to any faults leaves it whole, or a clean prefix with a visible close", async () => {
    let cut = 0;
    const property = fc.asyncProperty(changes([...GENTLE, ...GENTLE, ...HARSH]), async (steps) => {
      const { up, down, got, arrived } = await stream(protocol, steps);
      const sent = Buffer.concat(arrived.splice(0));
      expect(got.equals(down.subarray(0, got.length))).toBe(true);
      expect(sent.equals(up.subarray(0, sent.length))).toBe(true);
      expect(held).toEqual({ bytes: 0, lanes: 0 });
      if (got.length < down.length) cut++;
    });
    await fc.assert(property, { seed: 11, numRuns: 40, endOnFailure: true });
    expect(cut).toBeGreaterThan(0);
  });

  it("every fault at probability 0 changes nothing", async () => {
    const needs = {
      latency: { delay: "1h" },
      slow_close: { delay: "1h" },
      bandwidth: { rate: "1B/s" },
      limit_data: { bytes: 0 },
    };
    const proxy = await proxyTo(await hosted(createServer((request, response) => request.pipe(response))), {
      protocol,
    });
    const post = async () => {
      const response = await fetch(`http://${proxy.address}/`, { method: "POST", body: DATA.subarray(0, 1e6) });
      return Buffer.from(await response.arrayBuffer()).equals(DATA.subarray(0, 1e6));
    };
    expect(await post()).toBe(true);
    const faults = [];
    for (const type of faultTypesFor(protocol)) {
      faults.push(await arm(proxy, { type, ...needs[type], probability: 0, direction: "both" }));
    }
    expect(await Promise.all([post(), post(), post()])).toEqual([true, true, true]);
    const closing = dial(proxy.address);
    closing.socket.end();
    expect(await closing.closed).toBe("end");
    for (const fault of faults) expect(await fault.hits()).toBe(0);
  });
});

it("delivers every byte of many uploads at once, to readers that come and go", async () => {
  const upload = DATA.subarray(0, 6e6);
  const whole = [];
  const upstream = await tcpServer((socket) => {
    const chunks = [];
    socket.on("data", (bytes) => {
      if (chunks.push(bytes) % 20 !== 1) return;
      socket.pause();
      setTimeout(() => socket.resume(), 20);
    });
    socket.on("end", () => whole.push(Buffer.concat(chunks.splice(0)).equals(upload))).end();
  });
  const proxy = await proxyTo(upstream);
  for (let count = 0; count < 24; count++) dial(proxy.address, { allowHalfOpen: true }).socket.end(upload);
  await until(() => whole.length === 24);
  expect(whole).not.toContain(false);
});

it("holds one memory budget under 6 s of latency on 50 busy connections, and lifts at once", async () => {
  const flood = (socket) => {
    const pour = () => socket.write(DATA.subarray(0, 2 ** 20), (error) => error || pour());
    pour();
  };
  const proxy = await proxyTo(await tcpServer(flood));
  const fault = await arm(proxy, { type: "latency", delay: "6s" });
  const clients = Array.from({ length: 50 }, () => dial(proxy.address));
  for (const { socket } of clients.slice(5)) socket.pause();
  for (const { socket } of clients.slice(0, 5)) socket.once("data", () => socket.pause());
  await hitsReach(fault, 50);

  let most = 0;
  const watch = async (ms) => {
    for (const end = performance.now() + ms; performance.now() < end; await sleep(5)) most = Math.max(most, held.bytes);
  };
  await until(() => held.bytes > BUDGET * 0.9);
  await watch(500);
  for (const { socket } of clients.slice(40)) socket.resetAndDestroy();

  const other = await proxyTo(await echoServer());
  await arm(other, { type: "latency", delay: "1ms" });
  expect(await dial(other.address).say("x".repeat(200_000))).toHaveLength(200_000);

  // It resolves before the event loop can turn, so no reader can have held it up.
  const turned = new Promise((resolve) => setImmediate(resolve, "waited"));
  expect(await Promise.race([fault.lift(), turned])).toMatchObject({ ended: "lifted" });
  await watch(500);
  await until(() => clients.slice(0, 5).every(({ chunks }) => chunks.length > 0));
  // Past the budget, each connection may finish the one read that it has begun.
  expect(most).toBeLessThan(BUDGET + 16 * 2 ** 20 + 50 * 2 ** 16);
  await proxy.close();
  expect(held).toEqual({ bytes: 0, lanes: 0 });
});
