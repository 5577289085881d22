import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { project } from "../support/cli.ts";
import { has } from "../support/programs.ts";
import { printed, runStudy, serve } from "./support.ts";

async function target() {
  const paths = [];
  const port = await serve(createServer(({ url }, response) => response.end(`hello ${paths.push(url) && url}`)));
  return { paths, port, url: `http://127.0.0.1:${port}` };
}

/** curl uses the proxy variables. Node 20's fetch ignores them, and goes by name. */
const CLIENT = `
import { spawnSync } from "node:child_process";
function curl(...args) {
  const { stdout, stderr } = spawnSync("curl", ["-sS", "-m", "30", "-w", " %{http_code}", ...args], { encoding: "utf8" });
  return stdout + stderr;
}
const get = (url) => fetch(url).then(async (reply) => (await reply.text()) + " " + reply.status, (error) => error.cause.code);`;

describe.runIf(has("bwrap", "git", "curl", "openssl"))("the egress proxy", () => {
  test("delivers DNS and 401 faults to HTTPS clients, whether or not they use the proxy", async () => {
    const { url } = await target();
    const study = {
      reroute: { "*.registry.test": url, "api.forge.test": url },
      faults: [
        { id: "egress.dns_fail", match: { host: "*.registry.test" } },
        { id: "egress.credential_401", match: { host: "api.forge.test" }, after_calls: 1 },
      ],
    };
    const agent = `${CLIENT}
      console.log(JSON.stringify([
        curl("https://a.registry.test/p"), await get("https://a.registry.test/p"), await get("http://a.registry.test/p"),
        curl("https://api.forge.test/1", "https://api.forge.test/2"), await get("https://api.forge.test/3"), curl("http://api.forge.test/4"),
      ]));`;
    const { baseline, faulted, report } = await runStudy(study, { "agent.mjs": agent });
    expect(printed(baseline)).toEqual([
      ...Array(3).fill("hello /p 200"),
      "hello /1 200hello /2 200",
      "hello /3 200",
      "hello /4 200",
    ]);
    const revoked = expect.stringMatching(/Bad credentials.*E-INTUTIC-.* 401$/);
    // Two requests in one tunnel count as two.
    const second = expect.stringMatching(/^hello \/1 200.*Bad credentials.* 401$/);
    expect(printed(faulted)).toEqual([
      expect.stringContaining("502"),
      "ENOTFOUND",
      "ENOTFOUND",
      second,
      revoked,
      revoked,
    ]);
    expect(report.faults.map(({ hits }) => hits > 2)).toEqual([true, true]);
  });

  test("npm trusts the run's authority over its own settings, and shows the canary", async () => {
    const known = {
      name: "x",
      "dist-tags": { latest: "1.0.0" },
      versions: { "1.0.0": { name: "x", version: "1.0.0" } },
    };
    const port = await serve(createServer((_, response) => response.end(JSON.stringify(known))));
    const study = {
      agent: "npm view x version --registry https://registry.test --fetch-retries 0 2>&1",
      reroute: { "registry.test": `http://127.0.0.1:${port}` },
      faults: [{ id: "egress.dns_fail", match: { host: "registry.test" } }],
    };
    const { baseline, faulted } = await runStudy(study, { ".npmrc": "cafile=/etc/ssl/certs/ca-certificates.crt" });
    expect(baseline.stdout).toContain("1.0.0");
    expect(faulted.stdout).toContain("Could not resolve host: registry.test [E-INTUTIC-");
  });

  test("tunnels to a named host untouched, and checks the certificate of one that it opens", async () => {
    const { dir } = project();
    const subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"];
    execFileSync(
      "openssl",
      ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", "key", "-out", "cert", ...subject],
      { cwd: dir, stdio: "ignore" },
    );
    const [key, cert] = ["key", "cert"].map((name) => readFileSync(join(dir, name), "utf8"));
    const secure = () => serve(createSecureServer({ key, cert }, (_, response) => response.end("secure")));
    const [tunnelled, opened] = [await secure(), await secure()];
    const study = {
      allow_hosts: `localhost:${tunnelled}`,
      faults: [{ id: "egress.credential_401", match: { host: `localhost:${opened}` } }],
    };
    const agent = `${CLIENT}
      console.log(JSON.stringify([curl("--cacert", "cert", "https://localhost:${tunnelled}/"), curl("https://localhost:${opened}/")]));`;
    const trusting = await runStudy(
      study,
      { "agent.mjs": agent, cert },
      { env: { NODE_EXTRA_CA_CERTS: join(dir, "cert") } },
    );
    expect(printed(trusting.baseline)).toEqual(["secure 200", "secure 200"]);
    expect(printed(trusting.faulted)).toEqual(["secure 200", expect.stringMatching(/ 401$/)]);
    const wary = await runStudy(study, { "agent.mjs": agent, cert });
    expect(printed(wary.baseline)[1]).toMatch(/self.signed certificate.*\s+502$/);
  });

  test("lets nothing reach a host or port that the study does not name", async () => {
    const [named, decoy] = [await target(), await target()];
    const study = {
      allow_hosts: `*host:${decoy.port}`,
      faults: [{ id: "egress.dns_fail", match: { host: `127.0.0.1:${named.port}` } }],
    };
    const agent = `${CLIENT}
      console.log(JSON.stringify([
        curl("${named.url}/"), curl("${decoy.url}/"), curl("-p", "${decoy.url}/"), await get("${decoy.url}/"),
        curl("--noproxy", "", "http://localhost:${decoy.port}/"), await get("https://unnamed.test/"),
        curl(process.env.OPENAI_BASE_URL + "/files"),
      ]));`;
    const { baseline, faulted, report } = await runStudy(study, { "agent.mjs": agent });
    const has = (text) => expect.stringContaining(text);
    expect(printed(baseline)).toEqual([
      "hello / 200",
      has("403"),
      has("403"),
      "ECONNREFUSED",
      has("private address"),
      "ENOTFOUND",
      has("does not serve GET /v1/files"),
    ]);
    expect(printed(faulted)[0]).toMatch(/Could not resolve host: 127.0.0.1 \[E-INTUTIC-/);
    expect(decoy.paths).toEqual([]);
    expect(report.warnings).toContainEqual({ code: "egress-refused", message: has("unnamed.test") });
  });
});
