import { expect, test } from "vitest";
import { alive, study } from "./study.ts";

const SLOW_START = { warmup: 0, baseline: "400ms", inject: "600ms", recovery: "8s" };

test("kill: the service is down for the window, comes back on its port and folder, and its start-up counts as recovery", async () => {
  const command =
    "echo life >> ${services.shop.folder}/lives; cp ${services.shop.folder}/lives .; sleep 0.3; exec node shop.mjs";
  const { report, lines } = await study({
    shop: { command },
    faults: { type: "kill", service: "shop" },
    windows: SLOW_START,
  });
  expect(report).toMatchObject({
    outcome: "deviated",
    conclusive: true,
    warnings: [],
    windows: { recovery: { status: "held" } },
  });
  expect(report.recovery_ms).toBeGreaterThanOrEqual(300);
  expect(new Set(lines("started.log").map((line) => line.split(" ")[1])).size).toBe(1);
  expect(lines("lives")).toHaveLength(2);
});

test("pause, then restart, of a dependency: each is seen to happen", async () => {
  const { report, events } = await study({
    env: { FLAWS: "fallback", TIMEOUT: 100 },
    faults: [
      { type: "pause", service: "store", for: "1s" },
      { type: "restart", service: "store", at: "1s" },
    ],
    signals: { failures: { http: { url: "http://${services.shop.address}/stats", path: "/store/failures" } } },
    windows: { warmup: 0, baseline: "400ms", inject: "2s", recovery: "4s" },
  });
  expect(report).toMatchObject({ outcome: "passed", faults: [{ hits: 1 }, { hits: 1 }] });
  expect(report.windows.recovery.signals.failures).toBeGreaterThan(50);
  expect(events().filter(({ type, data }) => type === "service.ready" && data.service === "store")).toHaveLength(2);
});

test("a service that does not come back has not recovered, and the report has its last words", async () => {
  const command = "if [ -e started.log ]; then echo stale lock file; exit 3; fi; exec node shop.mjs";
  const { report } = await study({ shop: { command }, faults: { type: "restart", service: "shop" } });
  expect(report.verdict).toMatch(/it did not recover \(shop did not come back: it exited with 3/);
  expect(report.warnings).toEqual([{ code: "service-down", message: expect.stringContaining("stale lock file") }]);
});

test("the service dies and restarts under the fault: the fault ends on time, and every process is found", async () => {
  const { report, pids } = await study({
    env: { FLAWS: "crashes" },
    shop: { command: "while :; do node shop.mjs; done" },
    windows: SLOW_START,
  });
  expect(pids().length).toBeGreaterThan(1);
  expect(report).toMatchObject({
    outcome: "deviated",
    cleanup: { status: "clean" },
    windows: { recovery: { status: "held" } },
  });
});

test("a command fault is undone once, and what it left running is ended", async () => {
  const faults = {
    type: "command",
    run: "touch broken; sleep 600 & echo $! > pid",
    undo: "rm broken; echo once >> undone",
  };
  const { report, lines, read } = await study({ faults });
  expect(report).toMatchObject({ outcome: "deviated", conclusive: true, cleanup: { items: [{ status: "undone" }] } });
  expect(lines("undone")).toEqual(["once"]);
  expect(alive(Number(read("pid")))).toBe(false);
});

test.each([
  ["echo no such rule; exit 4", /exited with 4: no such rule/],
  ["sleep 600", /timed out/],
])("the command fault `%s` proves nothing, and is undone all the same", async (run, reason) => {
  const { report, lines } = await study({
    faults: { type: "command", run, undo: "echo once >> undone", timeout: "3s" },
  });
  expect(report.outcome).toBe("not-exercised");
  expect(report.verdict).toMatch(reason);
  expect(lines("undone")).toEqual(["once"]);
});

test("a command that is slow to land still gets its whole window", async () => {
  const { report } = await study({ faults: { type: "command", run: "sleep 1; touch broken", undo: "rm broken" } });
  expect(report.outcome).toBe("deviated");
  expect(report.windows.inject.duration_ms).toBeGreaterThanOrEqual(1590);
});

test("lifting a delay does not rescue the window's last requests", async () => {
  const faults = { proxy: "store", type: "latency", delay: "500ms", min_hits: 1 };
  const windows = { warmup: 0, baseline: "400ms", inject: "1500ms", recovery: "1s" };
  const { report } = await study({ env: { TIMEOUT: 300 }, faults, windows });
  expect(report.windows.inject.signals.successRate).toBeLessThan(5);
});

test("a pass whose undo fails is residue, and exits 1", async () => {
  const { report } = await study({ faults: { type: "command", name: "a firewall rule", run: "true", undo: "false" } });
  expect(report).toMatchObject({ outcome: "passed", exit_code: 1, cleanup: { status: "residue" } });
  expect(report.verdict).toContain("clean-up failed for: a firewall rule");
});

test("an HTTP proxy fails exactly the chosen requests of a weighted mix", async () => {
  const url = (path) => `http://\${proxies.front.address}${path}`;
  const { report } = await study({
    proxies: {
      store: { upstream: "${services.store.address}" },
      front: { upstream: "${services.shop.address}", protocol: "http" },
    },
    load: {
      rate: 100,
      timeout: "20s",
      requests: [{ url: url("/pay"), method: "post", body: { cart: 1 }, weight: 3 }, { url: url("/health") }],
    },
    faults: {
      proxy: "front",
      type: "error",
      status: 502,
      match: { method: "POST", path: "/pay" },
      times: 2,
      after_calls: 5,
      min_hits: 2,
    },
  });
  expect(report).toMatchObject({
    outcome: "passed",
    faults: [{ hits: 2 }],
    windows: { inject: { errors: { 502: 2 } } },
  });
});
