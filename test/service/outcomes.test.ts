import { expect, test } from "vitest";
import { study } from "./study.ts";

const RESET = { proxy: "store", type: "reset" };
const FALLBACK = { FLAWS: "fallback" };

test("passed: it holds under a fault that provably landed", async () => {
  const checks = { name: "still up", command: "node -e \"fetch('http://${services.shop.address}/health')\"" };
  const { report, stderr } = await study({ env: FALLBACK, faults: RESET, checks });
  expect(report).toMatchObject({
    outcome: "passed",
    conclusive: true,
    exit_code: 0,
    cleanup: { status: "clean" },
    recovery_ms: 0,
  });
  expect(report.verdict).toMatch(
    /^It held under connection resets from store \(\d+ hits\): 100% of \d+ requests succeeded/,
  );
  expect(report.checks).toMatchObject([{ name: "still up", passed: true }]);
  expect(report.windows.inject).toMatchObject({
    failures: 0,
    signals: { successRate: 100 },
    predicates: [{ status: "held" }],
  });
  expect(report.timeline.map(({ window }) => window)).toEqual(
    expect.arrayContaining(["baseline", "inject", "recovery"]),
  );
  expect(stderr).toMatch(/Baseline +\d+ requests.*Fault on .*Inject +\d+ requests.*Recovery +\d+ requests/s);
});

test("deviated: the steady state breaks, with its cost to the error budget", async () => {
  const { report } = await study({ slo: { target: "90%", window: "1h" }, steady_state: "burnRate <= 2" });
  expect(report).toMatchObject({ outcome: "deviated", conclusive: true, exit_code: 1 });
  expect(report.verdict).toMatch(/burnRate <= 2 broke: .* × HTTP 503.*; it recovered/);
  expect(report.error_budget.burn_rate).toBeGreaterThan(5);
  expect(report.error_budget.exhausted_in_ms).toBe(Math.round(36e5 / report.error_budget.burn_rate));
});

test("deviated: fine under the fault, and failing once it is lifted", async () => {
  const { report } = await study({ env: { FLAWS: "fallback,wedges" } });
  expect(report).toMatchObject({ outcome: "deviated", recovery_ms: null, windows: { recovery: { status: "broken" } } });
  expect(report.verdict).toContain("it did not recover");
});

test("deviated: a check fails, and its output says why", async () => {
  const { report } = await study({
    env: FALLBACK,
    checks: { name: "books", command: "echo 3 orders doubled; exit 1" },
  });
  expect(report).toMatchObject({ outcome: "deviated", checks: [{ passed: false, exit_code: 1 }] });
  expect(report.verdict).toContain('the check "books" failed: 3 orders doubled');
});

test("deviated: errors sent with status 200 count as failures, given expect", async () => {
  const load = { url: "http://${services.shop.address}/", rate: 100, timeout: "20s", expect: { lacks: "errors" } };
  const { report } = await study({ env: { FLAWS: "always-200" }, load });
  expect(report.outcome).toBe("deviated");
  expect(report.verdict).toContain("wrong-body");
});

test("baseline-not-met: nothing is injected, and no stop rule takes the blame", async () => {
  const { report, events } = await study({ stop_when: "successRate < 20", repeat: 3 }, { files: { broken: "" } });
  expect(report).toMatchObject({
    outcome: "baseline-not-met",
    exit_code: 2,
    conclusive: false,
    faults: [{ hits: null }],
  });
  expect(report.windows.inject.requests).toBeNull();
  expect(events().filter(({ type }) => /^(fault.armed|repetition.started)$/.test(type))).toHaveLength(1);
});

test("not-exercised: one of two faults never meets traffic", async () => {
  const upstream = { upstream: "${services.store.address}" };
  const { report } = await study({
    env: FALLBACK,
    proxies: { store: upstream, unused: upstream },
    faults: [RESET, { ...RESET, proxy: "unused" }],
  });
  expect(report).toMatchObject({ outcome: "not-exercised", exit_code: 2, faults: [{ exercised: true }, { hits: 0 }] });
  expect(report.faults[0].hits).toBeGreaterThan(0);
});

test("not-exercised: the service only pings through the proxy, and works round it", async () => {
  const { report } = await study({
    env: { DIRECT: "${services.store.port}" },
    faults: RESET,
    load: { url: "http://${services.shop.address}/", rate: 400, timeout: "20s" },
    windows: { warmup: "100ms", baseline: "3s", inject: "600ms", recovery: "1s" },
  });
  expect(report.outcome).toBe("not-exercised");
  expect(report.faults[0].hits).toBeGreaterThan(0);
  expect(report.verdict).toContain("${proxies.store.address}");
});

test("passed: a breaker that opens after a few hits is still exposed", async () => {
  const { report } = await study({ env: { FLAWS: "fallback,breaker" }, faults: RESET });
  expect(report.outcome).toBe("passed");
  expect(report.faults[0].hits).toBeLessThan(report.windows.inject.requests);
});

test("undecided: weak exposure is refused with its numbers, and once accepted says how much more is needed", async () => {
  const weak = {
    env: FALLBACK,
    steady_state: "successRate >= 97",
    windows: { warmup: 0, baseline: "1200ms", inject: "300ms", recovery: "1s" },
  };
  const refused = (await study(weak)).report;
  expect(refused).toMatchObject({ outcome: "error", exit_code: 21 });
  expect(refused.error.message).toMatch(/takes 99 requests.*under the fault has 30.*Raise load.rate to 330/);
  const { report } = await study({ ...weak, accept_weak_exposure: true });
  expect(report).toMatchObject({ outcome: "undecided", exit_code: 2, conclusive: false });
  expect(report.verdict).toMatch(/about \d+ requests would decide it/);
});

test("only the time that a fault is on is judged", async () => {
  const faults = { ...RESET, min_hits: 1, at: "1500ms", for: "300ms" };
  const windows = { warmup: 0, baseline: "400ms", inject: "3s", recovery: "1s" };
  const { report } = await study({ faults, windows });
  expect(report.outcome).toBe("deviated");
  expect(report.windows.inject.signals.successRate).toBeLessThan(50);
});

test("each repetition gets fresh services, and one bad repetition is not diluted", async () => {
  const command = 'if [ "$(cat started.log | wc -l)" != 1 ]; then export FLAWS=fallback; fi; exec node shop.mjs';
  const { report, pids } = await study({ shop: { command }, repeat: 3, steady_state: "successRate >= 50" });
  expect(new Set(pids()).size).toBe(3);
  expect(report.repetitions.map(({ outcome }) => outcome)).toEqual(["passed", "deviated", "passed"]);
  expect(report.outcome).toBe("deviated");
  expect(report.verdict).toContain("1 of 3 repetitions deviated");
});
