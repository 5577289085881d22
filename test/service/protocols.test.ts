import { createServer } from "node:https";
import { describe, expect, onTestFinished, test } from "vitest";
import { certificate } from "../support/certificate.ts";
import { has } from "../support/programs.ts";
import { listen } from "../support/wait.ts";
import { program } from "./shop.ts";
import { study } from "./study.ts";

const files = { "front.mjs": program("front.mjs"), "resolver.mjs": program("resolver.mjs") };
const load = { url: "http://${services.front.address}/", rate: 50, timeout: "20s" };
const windows = { warmup: "100ms", baseline: "600ms", inject: "1s", recovery: "2s" };

describe.runIf(process.platform === "linux")("a dependency over UDP", () => {
  test.each([
    ["deviated", { TRIES: 1 }],
    ["passed", { TRIES: 100, RETRY_AFTER: 100 }],
  ])("under loss it is %s with %j", async (outcome, env) => {
    const services = {
      resolver: { command: "node resolver.mjs" },
      front: { command: "node front.mjs", env: { RESOLVER: "${proxies.names.port}", ...env } },
    };
    const proxies = { names: { upstream: "${services.resolver.address}", protocol: "udp" } };
    const faults = { proxy: "names", type: "loss", probability: "70%" };
    const { report } = await study({ services, proxies, faults, load, windows }, { files });
    expect(report).toMatchObject({ outcome, conclusive: true, windows: { recovery: { status: "held" } } });
    expect(report.faults[0].hits).toBeGreaterThan(10);
  });
});

describe.runIf(has("openssl"))("an API over https", () => {
  test("is rerouted through a proxy that does the TLS, with its path and key kept", async () => {
    const { file, tls } = certificate();
    const asked = new Set();
    const api = createServer(tls, ({ headers, url }, reply) => asked.add(headers.host + url) && reply.end());
    onTestFinished(() => api.close().closeAllConnections());
    const host = `localhost:${await listen(api)}`;
    const { report, events } = await study(
      {
        services: { front: { command: "node front.mjs", env_file: ".env", reroute: { API_URL: "api" } } },
        proxies: { api: { upstream: `https://${host}`, protocol: "http" } },
        faults: { proxy: "api", type: "error", status: 503 },
        load,
        windows,
      },
      {
        files: { ...files, ".env": `API_URL=https://${host}/v1/prices?key=never-stored\n` },
        env: { NODE_EXTRA_CA_CERTS: file },
      },
    );
    expect(report).toMatchObject({ outcome: "deviated", conclusive: true, windows: { baseline: { failures: 0 } } });
    expect(Object.keys(report.windows.inject.errors)).toEqual(["503"]);
    expect([...asked]).toEqual([`${host}/v1/prices?key=never-stored`]);
    expect(JSON.stringify([report, events()])).not.toContain("never-stored");
  });
});
