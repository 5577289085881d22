import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { listen } from "../support/wait.ts";
import { study } from "./study.ts";

const FAILURES = { http: { url: "http://${services.shop.address}/stats", path: "store.failures" } };
const LONG = { warmup: 0, baseline: "400ms", inject: "10m", recovery: "1s" };

/** Stands in for Prometheus, with the shape of its instant queries. */
async function prometheus(result) {
  const asked = [];
  const server = createServer((request, reply) => {
    asked.push({ url: request.url, authorization: request.headers.authorization });
    reply.end(JSON.stringify({ status: "success", data: { resultType: "vector", result } }));
  });
  onTestFinished(() => server.close());
  return { asked, url: `http://127.0.0.1:${await listen(server)}` };
}

test("HTTP, command and Prometheus signals are each sampled in every window", async () => {
  const { url, asked } = await prometheus([{ metric: {}, value: [1, "0.25"] }]);
  const { report } = await study(
    {
      env: { FLAWS: "fallback" },
      signals: {
        failures: FAILURES,
        depth: { command: "echo noise; echo 7" },
        lag: {
          prometheus: { url, query: 'sum(lag{job="a b"})', headers: { Authorization: "Bearer ${env.METRICS_KEY}" } },
        },
      },
      steady_state: ["depth < 10", "lag <= 0.5", "failures == 0"],
    },
    { env: { METRICS_KEY: "metrics-key" } },
  );
  expect(report.outcome).toBe("deviated");
  expect(report.verdict).toMatch(/failures == 0 broke: failures reached \d+/);
  for (const window of Object.values(report.windows)) expect(window.signals).toMatchObject({ depth: 7, lag: 0.25 });
  expect(asked[0]).toEqual({
    url: "/api/v1/query?query=sum%28lag%7Bjob%3D%22a+b%22%7D%29",
    authorization: "Bearer metrics-key",
  });
});

test("probe-error: a threshold on a signal that has no samples", async () => {
  const { url } = await prometheus([]);
  const { report } = await study({ signals: { lag: { prometheus: { url, query: "lag" } } }, steady_state: "lag < 1" });
  expect(report).toMatchObject({
    outcome: "probe-error",
    exit_code: 2,
    windows: { baseline: { signals: { lag: null } } },
  });
  expect(report.verdict).toContain("the query matches no series");
});

test("a load command is kept running, and is judged through signals", async () => {
  const { report } = await study(
    {
      env: { FLAWS: "fallback" },
      load: { command: "node buy.mjs ${services.shop.address}" },
      signals: { successRate: { command: "echo 100%" } },
      steady_state: "successRate >= 99",
      windows: { warmup: 0, baseline: "400ms", inject: "5s", recovery: "400ms" },
    },
    { files: { "buy.mjs": "await fetch(`http://${process.argv[2]}/buy`);" } },
  );
  expect(report).toMatchObject({ outcome: "passed", conclusive: true, windows: { inject: { requests: null } } });
});

test.each([
  ["the load", { stop_when: "successRate < 20" }, /successRate was \d/],
  ["a signal", { signals: { failures: FAILURES }, interval: "100ms", stop_when: "failures > 5" }, /failures was \d+/],
  [
    "a signal that goes unreadable",
    {
      signals: { up: { command: "test ! -e off && echo 1" } },
      interval: "100ms",
      stop_when: "up < 1",
      faults: { type: "command", run: "touch off", undo: "rm off" },
    },
    /could not be read 3 times running/,
  ],
])("a stop rule on %s lifts the faults and names itself", async (_, changes, reason) => {
  const { report, events } = await study({ ...changes, windows: LONG });
  expect(report).toMatchObject({
    outcome: "interrupted",
    exit_code: 1,
    interrupted_by: { kind: "safeguard", name: changes.stop_when },
  });
  expect(report.interrupted_by.reason).toMatch(reason);
  expect(report.cleanup.status).toBe("clean");
  expect(events().filter(({ type }) => type === "fault.lifted")).toHaveLength(1);
});

test("a stop rule on any failure does not trip without one", async () => {
  const { report } = await study({ env: { FLAWS: "fallback" }, stop_when: "errorRate > 0" });
  expect(report.outcome).toBe("passed");
});

test("no fault goes on while a stop signal cannot be read", async () => {
  const { report, events } = await study({ signals: { up: { command: "true" } }, stop_when: "up < 1" });
  expect(report.interrupted_by.kind).toBe("safeguard");
  expect(events().map(({ type }) => type)).not.toContain("fault.armed");
});
