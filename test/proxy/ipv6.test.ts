import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer } from "node:http";
import { networkInterfaces } from "node:os";
import { describe, expect, it, onTestFinished } from "vitest";
import { connectProxy } from "../../runner-agent/proxy/index.ts";
import { arm, proxyServer, proxyTo } from "./support.ts";

const addresses = Object.values(networkInterfaces()).flat();

describe.runIf(addresses.some(({ address }) => address === "::1"))("on ::1", () => {
  it("the API, a proxy and its upstream work, and a study can arm a fault", async () => {
    const site = createServer((request, response) => response.end(request.headers.host));
    await once(site.listen(0, "::1"), "listening");
    onTestFinished(() => site.close().closeAllConnections());
    const authority = `[::1]:${site.address().port}`;
    const { url, api } = await proxyServer(["--host", "::1"]);
    await api("POST", "/proxies", { name: "web", protocol: "http", upstream: `http://${authority}` });
    const proxy = await connectProxy({ url, name: "web" });
    expect(proxy.address).toMatch(/^\[::1\]:\d+$/);
    expect(await (await fetch(`http://${proxy.address}`)).text()).toBe(authority);
    await arm(proxy, { type: "error" });
    expect((await fetch(`http://${proxy.address}`)).status).toBe(503);
    await proxy.close();
  });

  it("datagrams pass", async () => {
    const server = createSocket("udp6", (bytes, { port, address }) => server.send(bytes, port, address));
    const client = createSocket("udp6");
    onTestFinished(() => void [server.close(), client.close()]);
    await once(server.bind(0, "::1"), "listening");
    const proxy = await proxyTo(`[::1]:${server.address().port}`, { protocol: "udp", listen: "[::1]:0" });
    client.send("hello", proxy.port, proxy.host);
    expect(String((await once(client, "message"))[0])).toBe("hello");
  });
});
