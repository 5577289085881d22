import { createSocket } from "node:dgram";
import { Resolver } from "node:dns/promises";
import { once } from "node:events";
import { describe, expect, it, onTestFinished } from "vitest";
import { faultTypesFor } from "../../app/core/faults/index.ts";
import { until } from "../support/wait.ts";
import { arm, elapsed, hitsReach, proxyTo } from "./support.ts";

async function bound(onMessage) {
  const socket = createSocket("udp4", onMessage);
  await once(socket.bind(0, "127.0.0.1"), "listening");
  onTestFinished(() => void socket.close());
  return socket;
}

async function proxied(answer) {
  const server = await bound((bytes, { port, address }) => server.send(answer(bytes), port, address));
  return proxyTo(`127.0.0.1:${server.address().port}`, { protocol: "udp" });
}

async function echo() {
  const proxy = await proxied((bytes) => bytes);
  const got = [];
  const client = await bound((bytes) => got.push(String(bytes)));
  return { proxy, got, send: (text) => client.send(text, proxy.port, proxy.host) };
}

describe("datagrams", () => {
  it("pass, are counted, and meet no fault at probability 0", async () => {
    const { proxy, got, send } = await echo();
    const needs = { latency: { delay: "1h" }, dns: { case: "timeout" } };
    for (const type of faultTypesFor("udp"))
      await arm(proxy, { type, ...needs[type], probability: 0, direction: "both" });
    for (const text of ["a", "b", ""]) send(text);
    await until(() => got.length === 3);
    expect(got).toEqual(["a", "b", ""]);
    expect(await proxy.counters()).toMatchObject({ exchanges: 3, active: 0, impacted: 0, bytes_to_client: 2 });
  });

  it("latency holds them until it is lifted", async () => {
    const { proxy, got, send } = await echo();
    const fault = await arm(proxy, { type: "latency", delay: "1h" });
    send("held");
    await hitsReach(fault);
    expect(got).toEqual([]);
    await fault.lift();
    await until(() => got[0] === "held");
  });

  it("loss drops the same ones for the same seed", async () => {
    const survivors = async () => {
      const { proxy, got, send } = await echo();
      const fault = await arm(proxy, { type: "loss", probability: 0.5 });
      for (let at = 0; at < 40; at++) send(String(at));
      await until(async () => got.length + (await fault.hits()) === 40);
      return got;
    };
    const first = await survivors();
    expect(first.length).toBeGreaterThan(8);
    expect(first.length).toBeLessThan(32);
    expect(await survivors()).toEqual(first);
  });

  it("blackhole drops them on the way up", async () => {
    const { proxy, send } = await echo();
    const fault = await arm(proxy, { type: "blackhole", direction: "to-upstream" });
    send("gone");
    await hitsReach(fault);
    expect(await proxy.counters()).toMatchObject({ bytes_to_upstream: 0, active: 0 });
  });
});

describe("dns, as Node's resolver sees it", () => {
  async function resolving(timeout = 30_000) {
    const proxy = await proxied((query) => {
      const question = query.subarray(12, query.indexOf(0, 12) + 5);
      const record = "c00c000100010000001e00047f000007";
      return Buffer.concat([
        query.subarray(0, 2),
        Buffer.from("81800001000100000000", "hex"),
        question,
        Buffer.from(record, "hex"),
      ]);
    });
    const resolver = new Resolver({ timeout, tries: 1 });
    resolver.setServers([proxy.address]);
    const resolve = (name, type = "A") => resolver.resolve(name, type).then(String, ({ code }) => code);
    return { proxy, resolve };
  }

  it.each([
    ["NXDOMAIN", "ENOTFOUND"],
    ["serv-fail", "ESERVFAIL"],
    ["refused", "EREFUSED"],
    ["empty-answer", "ENODATA"],
    ["random-a", /^203\.0\.113\.\d+$/],
  ])("%s gives %s, for the matching name alone", async (name, result) => {
    const { proxy, resolve } = await resolving();
    const fault = await arm(proxy, { type: "dns", case: name, match: { name: "*.db.test" } });
    expect(await resolve("Main.DB.test")).toMatch(result);
    expect([await resolve("cache.test"), await fault.hits()]).toEqual(["127.0.0.7", 1]);
  });

  it("random-a answers AAAA too", async () => {
    const { proxy, resolve } = await resolving();
    await arm(proxy, { type: "dns", case: "random-a" });
    expect(await resolve("db.test", "AAAA")).toMatch(/^2001:db8::/);
  });

  it("timeout never answers, and delay answers late", async () => {
    const silent = await resolving(200);
    await arm(silent.proxy, { type: "dns", case: "timeout" });
    expect(await silent.resolve("db.test")).toBe("ETIMEOUT");
    const { proxy, resolve } = await resolving();
    await arm(proxy, { type: "dns", case: "delay", delay: "80ms" });
    expect(await elapsed(async () => expect(await resolve("db.test")).toBe("127.0.0.7"))).toBeGreaterThanOrEqual(80);
  });
});
