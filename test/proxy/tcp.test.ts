import { describe, expect, it } from "vitest";
import { startProxy } from "../../runner-agent/proxy/index.ts";
import { freePort, until } from "../support/wait.ts";
import { arm, dial, echoServer, elapsed, hitsReach, proxyTo, tcpServer } from "./support.ts";

/** A proxy to an echo server, and a connection that has already carried a call. */
async function inUse() {
  const proxy = await proxyTo(await echoServer());
  const client = dial(proxy.address);
  expect(await client.say("hello")).toBe("hello");
  return { proxy, client };
}

describe("with no fault", () => {
  it("counts connections, exchanges and bytes, but a greeting as no exchange", async () => {
    const records = [];
    const upstream = await tcpServer((socket) => socket.write("hi") && socket.pipe(socket));
    const proxy = await proxyTo(upstream, { onRecord: (record) => records.push(record) });
    const client = dial(proxy.address);
    await until(() => client.text() === "hi");
    expect(await proxy.counters()).toMatchObject({ connections: 1, active: 1, exchanges: 0 });
    await client.say("one");
    await client.say("two");
    client.socket.end();
    await until(() => records.length === 1);
    const bytes = { bytes_to_upstream: 6, bytes_to_client: 8 };
    expect(await proxy.counters()).toMatchObject({ active: 0, exchanges: 2, failed: 0, ...bytes });
    expect(records[0]).toMatchObject({ ...bytes, faults: [], error: null });
  });

  it.each([null, { type: "latency", delay: "20ms", direction: "both" }])(
    "delivers a reply that comes after the client has closed its sending side (%j)",
    async (fault) => {
      const reply = Buffer.alloc(5e6, "reply");
      const proxy = await proxyTo(await tcpServer((socket) => socket.resume().on("end", () => socket.end(reply))));
      if (fault) await arm(proxy, fault);
      const client = dial(proxy.address, { allowHalfOpen: true });
      client.socket.end("request");
      expect(await client.closed).toBe("end");
      expect(client.bytes().equals(reply)).toBe(true);
    },
  );

  it("passes a reset on as a reset", async () => {
    const proxy = await proxyTo(await tcpServer((socket) => socket.on("data", () => socket.resetAndDestroy())));
    expect(await dial(proxy.address).say("x")).toBe("ECONNRESET");
  });

  it("listens before it has an upstream, and names one that is down", async () => {
    const proxy = await proxyTo(undefined);
    expect(await dial(proxy.address).closed).toBe("ECONNRESET");
    const down = `127.0.0.1:${await freePort()}`;
    await proxy.setUpstream(down);
    expect(await dial(proxy.address).closed).toBe("ECONNRESET");
    expect((await proxy.counters()).last_failure).toContain(`cannot reach ${down}`);
    await proxy.setUpstream((await echoServer()).replace("127.0.0.1", "localhost"));
    expect(await dial(proxy.address).say("up")).toBe("up");
  });

  it("refuses a taken port, itself as upstream, a URL with a password, and a fault of another protocol", async () => {
    const proxy = await proxyTo(undefined);
    await expect(startProxy({ name: "cache", listen: proxy.port })).rejects.toThrow(`port ${proxy.port} is taken`);
    await expect(proxy.setUpstream(`localhost:${proxy.port}`)).rejects.toThrow("itself");
    await expect(proxy.setUpstream("redis://:hunter2@db:6379")).rejects.toThrow(/^(?!.*hunter2).*host:port/);
    await expect(arm(proxy, { type: "error" })).rejects.toThrow("needs a proxy with protocol: http");
  });
});

describe("faults", () => {
  it("latency delays an open connection, once for each direction", async () => {
    const { proxy, client } = await inUse();
    const fault = await arm(proxy, { type: "latency", delay: "60ms", direction: "both" });
    expect(await elapsed(() => client.say("slow"))).toBeGreaterThanOrEqual(120);
    expect(await fault.lift()).toEqual({ hits: 1, delays: 2, delay_ms: 120, bytes: 8, ended: "lifted" });
  });

  it("latency with `once` delays only a connection's first bytes", async () => {
    const { proxy, client } = await inUse();
    const fault = await arm(proxy, { type: "latency", delay: "10ms", once: true });
    for (const text of "abc") await client.say(text);
    expect(await fault.tally()).toMatchObject({ hits: 1, delays: 1 });
  });

  it.each([{ type: "latency", delay: "1h" }, { type: "blackhole" }, { type: "bandwidth", rate: "0.001B/s" }])(
    "lifting $type lets go of what it held",
    async (written) => {
      const { proxy, client } = await inUse();
      const fault = await arm(proxy, written);
      const reply = client.say("held");
      await hitsReach(fault);
      expect(client.text()).toBe("hello");
      await fault.lift();
      expect(await reply).toBe("held");
    },
  );

  it("a fault ends at its deadline with nobody lifting it", async () => {
    const { proxy, client } = await inUse();
    const fault = await arm(proxy, { type: "blackhole" }, { deadlineMs: 100 });
    expect(await client.say("later")).toBe("later");
    expect((await fault.lift()).ended).toBe("deadline");
  });

  it("bandwidth takes size / rate, in many small steps", async () => {
    const { proxy, client } = await inUse();
    await arm(proxy, { type: "bandwidth", rate: "10KB/s" });
    expect(await elapsed(() => client.say("x".repeat(3000)))).toBeGreaterThanOrEqual(300);
    expect(client.chunks.length).toBeGreaterThan(2);
  });

  it("refuse cuts an idle, long-lived connection too, and new ones until it is lifted", async () => {
    const { proxy, client } = await inUse();
    const fault = await arm(proxy, { type: "refuse" });
    expect(await client.closed).toBe("ECONNRESET");
    expect(await dial(proxy.address).closed).toBe("ECONNRESET");
    expect((await fault.lift()).hits).toBe(2);
    expect(await dial(proxy.address).say("back")).toBe("back");
  });

  it.each([
    [{ type: "reset", direction: "to-upstream" }, ""],
    [{ type: "reset" }, ""],
    [{ type: "reset", delay: "20ms" }, ""],
    [{ type: "lost_reply" }, "pay"],
  ])("%j resets the client, and the upstream gets %j", async (written, delivered) => {
    let seen = "";
    const record = (socket) => socket.on("data", (bytes) => socket.write(bytes, () => (seen += bytes)));
    const proxy = await proxyTo(await tcpServer(record));
    const fault = await arm(proxy, written);
    const client = dial(proxy.address);
    expect(await client.say("pay")).toBe("ECONNRESET");
    expect([seen, client.text(), await fault.hits()]).toEqual([delivered, "", 1]);
  });

  it("lost_reply spares a greeting, and with `contains` all but the matching call", async () => {
    const proxy = await proxyTo(await tcpServer((socket) => socket.write("hi") && socket.pipe(socket)));
    await arm(proxy, { type: "lost_reply", match: { contains: "COMMIT" } });
    const client = dial(proxy.address);
    await until(() => client.text() === "hi");
    expect([await client.say("BEGIN"), await client.say("COMMIT")]).toEqual(["BEGIN", "ECONNRESET"]);
  });

  it("stall silences old connections only, and resets those that were used when it is lifted", async () => {
    const { proxy, client } = await inUse();
    const idle = dial(proxy.address);
    await idle.say("idle");
    const fault = await arm(proxy, { type: "stall" });
    const reply = client.say("anyone?");
    await hitsReach(fault);
    expect(await dial(proxy.address).say("new")).toBe("new");
    expect([client.text(), client.ending]).toEqual(["hello", null]);
    await fault.lift();
    expect([await reply, await idle.say("still here")]).toEqual(["ECONNRESET", "still here"]);
  });

  it("slice keeps the bytes and spaces them", async () => {
    const { proxy, client } = await inUse();
    const fault = await arm(proxy, { type: "slice", size: 2, delay: "10ms" });
    expect(await elapsed(() => client.say("0123456789"))).toBeGreaterThanOrEqual(40);
    expect([client.text(), await fault.hits()]).toEqual(["hello0123456789", 1]);
  });

  it("limit_data closes after exactly that many bytes, across calls", async () => {
    const { proxy, client } = await inUse();
    const fault = await arm(proxy, { type: "limit_data", bytes: 7 });
    await client.say("1234");
    expect(await fault.hits()).toBe(0);
    expect([await client.say("56789"), client.text(), await fault.hits()]).toEqual(["end", "hello1234567", 1]);
  });

  it("slow_close holds the close and not the bytes", async () => {
    const proxy = await proxyTo(await tcpServer((socket) => socket.end("bye")));
    const fault = await arm(proxy, { type: "slow_close", delay: "1h" });
    const client = dial(proxy.address);
    await hitsReach(fault);
    await until(() => client.text() === "bye");
    expect(client.ending).toBeNull();
    await fault.lift();
    expect(await client.closed).toBe("end");
  });

  it("corrupt changes exactly as many bytes as asked", async () => {
    const { proxy, client } = await inUse();
    await arm(proxy, { type: "corrupt", bytes: 3 });
    expect([...(await client.say("a".repeat(50)))].filter((letter) => letter !== "a")).toHaveLength(3);
  });

  it("a blackhole that discards closes its connections when it is lifted, so there is no gap", async () => {
    const { proxy, client } = await inUse();
    const fault = await arm(proxy, { type: "blackhole", discard: true });
    const reply = client.say("lost");
    await hitsReach(fault);
    await fault.lift();
    expect([await reply, client.text()]).toEqual(["end", "hello"]);
  });

  it("lets go of a client that gave up in a blackhole", async () => {
    const proxy = await proxyTo(await echoServer());
    const fault = await arm(proxy, { type: "blackhole", direction: "both" });
    const client = dial(proxy.address);
    client.socket.write("anyone?");
    await hitsReach(fault);
    client.socket.destroy();
    await until(async () => (await proxy.counters()).active === 0);
  });
});

describe("triggers", () => {
  /** Which of 40 calls on one connection come back changed, and how. */
  async function sequence(trigger, seed = 1) {
    const { proxy, client } = await inUse();
    await arm(proxy, { type: "corrupt", ...trigger }, { seed });
    const replies = [];
    for (let call = 0; call < 40; call++) replies.push(await client.say("aaaa"));
    return replies;
  }
  const struck = (replies) => replies.flatMap((reply, call) => (reply === "aaaa" ? [] : call));

  it("one seed gives one sequence of faults, and another seed another", async () => {
    const first = await sequence({ probability: "50%" });
    expect(struck(first).length).toBeGreaterThan(8);
    expect(struck(first).length).toBeLessThan(32);
    expect(await sequence({ probability: "50%" })).toEqual(first);
    expect(struck(await sequence({ probability: "50%" }, 2))).not.toEqual(struck(first));
  });

  it("after_calls and times pick exact calls", async () => {
    expect(struck(await sequence({ after_calls: 3, times: 2 }))).toEqual([3, 4]);
  });

  it("per: connection draws once for all of a connection's calls", async () => {
    expect(struck(await sequence({ per: "connection", times: 1 }))).toHaveLength(40);
  });
});
