import { readFileSync } from "node:fs";
import { createServer, get } from "node:https";
import { text } from "node:stream/consumers";
import { describe, expect, it } from "vitest";
import { certificate } from "../support/certificate.ts";
import { has } from "../support/programs.ts";
import { hosted, proxyServer, proxyTo } from "./support.ts";

async function secureSite() {
  const { file: cert, tls } = certificate();
  const server = createServer(tls, ({ socket, headers, url }, response) =>
    response.end(url === "/large" ? Buffer.alloc(8e6) : `${socket.servername} ${headers.host}`),
  );
  return { cert, authority: (await hosted(server)).replace("127.0.0.1", "localhost") };
}

describe.runIf(has("openssl"))("TLS", () => {
  it("HTTP mode speaks TLS to an https upstream, under its own name", async () => {
    const { cert, authority } = await secureSite();
    const { api } = await proxyServer([], { env: { NODE_EXTRA_CA_CERTS: cert } });
    const { body } = await api("POST", "/proxies", { name: "api", upstream: `https://${authority}`, protocol: "http" });
    expect(await (await fetch(`http://${body.listen}/`)).text()).toBe(`localhost ${authority}`);
    expect((await (await fetch(`http://${body.listen}/large`)).arrayBuffer()).byteLength).toBe(8e6);
    await api("PUT", "/proxies/api/faults/cut", { fault: { type: "reset" }, deadline_ms: 60_000 });
    await expect(fetch(`http://${body.listen}/`)).rejects.toMatchObject({ cause: { code: "ECONNRESET" } });
  });

  it("HTTP mode refuses a certificate that it cannot verify, and says so", async () => {
    const proxy = await proxyTo(`https://${(await secureSite()).authority}`, { protocol: "http" });
    const response = await fetch(`http://${proxy.address}/`);
    expect([response.status, await response.text()]).toEqual([502, expect.stringMatching(/self.signed certificate/)]);
  });

  it("TCP mode passes TLS through to a client that names the server", async () => {
    const { cert, authority } = await secureSite();
    const { host, port } = await proxyTo(authority);
    const options = { host, port, servername: "localhost", ca: readFileSync(cert), agent: false };
    expect(await text(await new Promise((resolve) => get(options, resolve)))).toMatch(/^localhost /);
  });
});
