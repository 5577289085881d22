import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { ROOT } from "../support/cli.ts";
import { has } from "../support/programs.ts";
import { freePort, listen } from "../support/wait.ts";
import { action, codes, control, HOLD, lab, python } from "./parts.ts";

const example = (name) => join(ROOT, "examples/experiment", name);

describe.runIf(has("python3"))("slow prices, under load", () => {
  async function against(shop, vars) {
    const ports = { SHOP_PORT: await freePort(), PRICES_PORT: await freePort(), PROXY_PORT: await freePort() };
    const env = { PRICES_ADDRESS: `127.0.0.1:${ports.PROXY_PORT}`, ...ports, ...shop(ports) };
    const child = spawn(process.execPath, [example("shop.mjs")], { env });
    onTestFinished(() => void child.kill());
    await once(child.stdout, "data");
    const study = lab({}, { "probes.py": readFileSync(example("probes.py")) }, ports);
    const { json } = await study.agent([
      "run",
      example("slow-prices.yaml"),
      ...vars.flatMap((each) => ["--var", each]),
    ]);
    return { report: json, journal: study.journal() };
  }
  const ROOMY = ["threshold_ms:int=1500", "delay_ms:int=1600"];

  test("a shop that waits deviates", async () => {
    const { report, journal } = await against(() => ({}), ROOMY);
    expect(report).toMatchObject({
      outcome: "deviated",
      conclusive: true,
      steady_state: { after: { probes: [{ output: 100 }] } },
    });
    expect(journal.fault.status.effects.average_latency_ms).toBe(1600);
    expect(journal.load.requests).toBeGreaterThan(0);
  });

  test("a shop that gives up in time passes", async () => {
    const { report } = await against(() => ({ PRICE_TIMEOUT_MS: 300 }), ROOMY);
    expect(report).toMatchObject({ outcome: "passed", conclusive: true, exit_code: 0 });
  });

  test("a shop that goes round the proxy is no pass", async () => {
    const { report } = await against(({ PRICES_PORT }) => ({ PRICES_ADDRESS: `127.0.0.1:${PRICES_PORT}` }), ROOMY);
    expect(report).toMatchObject({
      outcome: "not-exercised",
      conclusive: false,
      exit_code: 2,
      faults: [{ proxy: "prices", hits: 0 }],
    });
  });
});

async function upstream() {
  const server = createServer((_, reply) => reply.end("ok"));
  onTestFinished(() => void server.close());
  return `127.0.0.1:${await listen(server)}`;
}
const proxy = async (name, address) => ({
  name,
  protocol: "tcp",
  listen: `127.0.0.1:${await freePort()}`,
  upstream: address,
});
const step = (func, args = {}) => action(func, python("fault_control", func, args));
const JITTER = { type: "jitter", flow: "both", min_delay_ms: 1, max_delay_ms: 2, probability: 1 };

test("traffic on one proxy, or under an earlier fault, vouches for no other", async () => {
  const address = await upstream();
  const proxies = [await proxy("a", address), await proxy("b", address)];
  const study = lab({
    controls: [control("fault", "fault_control", { proxies, run_dir: "out" })],
    method: [
      step("set_faults", { faults: { a: [JITTER], b: [JITTER] } }),
      action("call", { type: "http", url: `http://${proxies[0].listen}/` }),
      step("ensure_traffic_impacted"),
      step("set_faults", { faults: { a: [{ type: "blackhole", flow: "both" }] } }),
    ],
    rollbacks: [step("clear_faults")],
  });
  const report = await study.go();
  expect(report.outcome).toBe("not-exercised");
  expect(report.faults.map(({ hits }) => hits > 0)).toEqual([true, false, false]);
  expect(report.method.failed).toEqual([
    { name: "ensure_traffic_impacted", error: expect.stringContaining('jitter on "b"') },
  ]);
  expect(study.journal().fault).toMatchObject({
    records_by_proxy: { a: 1, b: 0 },
    status: { tcp: { opened: 1, impacted: 1 } },
  });
  expect([study.lines("out/fault-changes.ndjson").length, study.lines("out/fault-records.ndjson").length]).toEqual([
    3, 1,
  ]);
});

test("a port that is taken stops the run before the method, and is named", async () => {
  const taken = await upstream();
  const report = await lab({
    controls: [
      control("c", "fault_control", {
        proxies: [{ ...(await proxy("a", taken)), listen: taken, upstream: await upstream() }],
      }),
    ],
  }).go();
  expect(report).toMatchObject({
    outcome: "interrupted",
    method: { count: 0 },
    interrupted_by: { kind: "control", name: "fault" },
  });
  expect(report.interrupted_by.reason).toContain(taken.split(":")[1]);
});

test("a load command spans the run and is stopped with SIGINT; one that fails stops the run", async () => {
  const loaded = (command, method) =>
    lab({ controls: [control("c", "load_control", { command, run_dir: "out" })], method });
  const waits = action("wait", {
    type: "process",
    path: "sh",
    arguments: ["-c", "until test -e loading; do sleep 0.05; done"],
  });
  const study = loaded(
    ["sh", "-c", "trap 'echo summary; exit' INT; : > loading; while :; do sleep 0.05; done"],
    [waits],
  );
  expect(codes(await study.go())).toEqual([]);
  expect(study.read("out/load-output.txt")).toBe("summary\n");
  expect((await loaded("exit 3", [HOLD]).go()).interrupted_by).toMatchObject({ kind: "control", name: "load" });
});

test("each kind of fault has its effect", async () => {
  const web = await proxy("web", await upstream());
  const dns = { ...(await proxy("dns", `127.0.0.1:${await freePort()}`)), protocol: "udp" };
  const call = (more) => action("call", { type: "http", url: `http://${web.listen}/`, ...more });
  const script = `const dns = require("dns"); dns.setServers(["${dns.listen}"]); dns.resolve4("shop.test", (e) => console.log(e.code))`;
  const only = (fault) => step("set_faults", { faults: { web: [{ flow: "to-client", ...fault }] } });
  const study = lab({
    controls: [control("fault", "fault_control", { proxies: [web, dns] })],
    method: [
      ...[only({ type: "connection-reset", probability: 1 }), call()],
      ...[only({ type: "bandwidth", bytes_per_second: 200 }), call()],
      ...[only({ type: "blackhole" }), call({ timeout: [30, 1] })],
      step("set_faults", { faults: { dns: [{ type: "dns", case: "nx-domain" }] } }),
      action("call", { type: "process", path: process.execPath, arguments: ["-e", script] }),
    ],
  });
  expect((await study.go()).faults.map(({ hits }) => hits > 0)).toEqual([true, true, true, true]);
  const [reset, slow, lost, lookup] = study.journal().run.filter(({ activity }) => activity.name === "call");
  expect([reset.status, slow.status, lost.status, lookup.output.stdout]).toEqual([
    "failed",
    "succeeded",
    "failed",
    "ENOTFOUND\n",
  ]);
  expect(slow.duration).toBeGreaterThan(0.2);
});
