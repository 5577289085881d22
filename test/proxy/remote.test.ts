import { spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, it, onTestFinished } from "vitest";
import { connectProxy } from "../../runner-agent/proxy/index.ts";
import { ROOT } from "../support/cli.ts";
import { freePort, until } from "../support/wait.ts";
import { arm, dial, echoServer, hitsReach, proxyServer } from "./support.ts";

async function staging() {
  const [server, upstream] = [await proxyServer(), await echoServer()];
  const { body } = await server.api("POST", "/proxies", { name: "cache", upstream });
  const faults = async () => (await server.api("GET", "/proxies/cache/faults")).body;
  return { ...server, upstream, address: body.listen, faults };
}

it("renews a fault past its lease, reads its hits, and leaves the proxy running", async () => {
  const { url, address, upstream, faults } = await staging();
  const proxy = await connectProxy({ url, name: "cache", leaseMs: 2000 });
  await proxy.setUpstream(upstream.replace("127.0.0.1", "localhost"));
  const fault = await arm(proxy, { type: "latency", delay: "1h", jitter: "1.5ms" });
  const reply = dial(proxy.address).say("held");
  await hitsReach(fault);
  await sleep(2500);
  expect(await fault.tally()).toMatchObject({ hits: 1, ended: null });
  expect(await proxy.counters()).toMatchObject({ exchanges: 1, impacted: 1 });
  await proxy.close();
  expect([await reply, await faults(), (await fault.lift()).ended]).toEqual(["held", [], "lifted"]);
  expect(await dial(address).say("flowing")).toBe("flowing");
});

it("ends the fault when its holder is killed, and traffic keeps flowing", async () => {
  const { url, address, faults } = await staging();
  const script = `
    import { NetworkFault } from "./app/core/faults/index.ts";
    import { connectProxy } from "./runner-agent/proxy/index.ts";
    const proxy = await connectProxy({ url: process.argv[1], name: "cache", leaseMs: 2000 });
    await proxy.arm(NetworkFault.parse({ type: "blackhole" }), { seed: 1, stream: "a", deadlineMs: 3600000 });
    process.stdin.resume();`;
  const holder = spawn(process.execPath, ["--import", "tsx", "--input-type=module", "-e", script, url], { cwd: ROOT });
  onTestFinished(() => void holder.kill("SIGKILL"));
  await until(async () => (await faults()).length === 1);
  const reply = dial(address).say("through");
  await until(async () => (await faults())[0]?.hits === 1);
  holder.kill("SIGKILL");
  expect([await reply, await faults()]).toEqual(["through", []]);
});

it("tells its own deadline from a fault that was taken away", async () => {
  const { url, api, faults } = await staging();
  const proxy = await connectProxy({ url, name: "cache" });
  const brief = await arm(proxy, { type: "reset" }, { deadlineMs: 100 });
  await until(async () => (await faults()).length === 0);
  expect((await brief.lift()).ended).toBe("deadline");

  const cleared = await arm(proxy, { type: "reset" });
  await api("POST", "/reset");
  expect((await cleared.lift()).ended).toBe("lost");

  const deleted = await arm(proxy, { type: "reset" });
  await api("DELETE", "/proxies/cache");
  expect((await deleted.lift()).ended).toBe("lost");
});

it("creates a missing proxy when asked, and deletes it afterwards", async () => {
  const { url, upstream, api } = await staging();
  const proxy = await connectProxy({ url, name: "new one", create: {} });
  await proxy.setUpstream(upstream);
  expect(await dial(proxy.address).say("made")).toBe("made");
  await proxy.close();
  expect(Object.keys((await api("GET", "/proxies")).body)).toEqual(["cache"]);
});

it("says what is wrong with a remote, and never repoints one", async () => {
  const { url } = await staging();
  const other = `127.0.0.1:${await freePort()}`;
  await expect(connectProxy({ url, name: "cach" })).rejects.toThrow('Did you mean "cache"?');
  await expect(connectProxy({ url, name: "cache", protocol: "http" })).rejects.toThrow("speaks tcp, not http");
  await expect(connectProxy({ url: other, name: "cache" })).rejects.toThrow("did not answer");
  await expect((await connectProxy({ url, name: "cache" })).setUpstream(other)).rejects.toThrow("leads to");
  const guarded = await proxyServer(["--token", "s3cret"]);
  await expect(connectProxy({ url: guarded.url, name: "a" })).rejects.toThrow("needs its token");
  await expect(connectProxy({ url: guarded.url, name: "a", token: "s3cret" })).rejects.toThrow("does not exist");
});
