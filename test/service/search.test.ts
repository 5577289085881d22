import { expect, test } from "vitest";
import { study } from "./study.ts";

const windows = { warmup: 0, baseline: "400ms", inject: "1500ms", recovery: "6s" };
const faults = { proxy: "store", type: "latency", min_hits: 1 };
const search = { parameter: "delay", from: "100ms", to: "1600ms", precision: "100%" };

test("a search brackets a planted limit, and starts the services once", async () => {
  const { report, pids, run } = await study({ env: { TIMEOUT: 650 }, faults, search, windows });
  expect(report).toMatchObject({
    outcome: "passed",
    conclusive: true,
    breaking_point: { holds_at: 400, breaks_at: 800, monotonic: true },
  });
  expect(report.verdict).toMatch(/^It survives 400 ms of store delay and breaks at 800 ms \(successRate >= 80\)/);
  expect(report.search.trials.every(({ recovered }) => recovered)).toBe(true);
  expect(pids()).toHaveLength(1);
  expect((await run(["report", report.run_id, "--format", "html"])).stdout).toContain(
    "Success rate against store delay",
  );
});

test("a search deviates when the value that must hold does not", async () => {
  const { report } = await study({
    env: { TIMEOUT: 650 },
    faults,
    search: { ...search, from: "400ms", must_hold: "800ms" },
    windows,
  });
  expect(report).toMatchObject({ outcome: "deviated", breaking_point: { holds_at: 400, breaks_at: 800 } });
  expect(report.verdict).toContain("it must hold at 800 ms");
});

test("a search whose fault meets nothing finds nothing", async () => {
  const changes = {
    faults: { ...faults, match: { contains: "never sent" } },
    search,
    windows: { ...windows, inject: "300ms" },
  };
  const { report } = await study(changes);
  expect(report).toMatchObject({ outcome: "not-exercised", breaking_point: { holds_at: null, breaks_at: null } });
});

test("explore ranks the findings, restarts what did not recover, and each finding reproduces", async () => {
  const changes = { env: { FLAWS: "fallback,crashes", TIMEOUT: 200, API_TOKEN: "literal-token" }, faults: [] };
  const { report, pids, write, agent } = await study(changes, { verb: "explore" });
  expect(report).toMatchObject({ outcome: "deviated", conclusive: true, exit_code: 1 });
  const typesThat = (outcome) =>
    report.matrix
      .filter((row) => row.outcome === outcome)
      .map(({ type }) => type)
      .sort();
  expect(typesThat("deviated")).toEqual(["lost_reply", "refuse", "reset", "stall"]);
  expect(typesThat("passed")).toEqual(["blackhole", "latency"]);
  expect(report.matrix.map(({ study }) => study !== null)).toEqual([true, true, true, true, false, false]);
  expect(report.matrix[0]).toMatchObject({
    proxy: "store",
    recovered: false,
    verdict: expect.stringContaining("shop exited with 9"),
  });
  expect(pids()).toHaveLength(4);

  expect(report.matrix[0].study).not.toContain("literal-token");
  write("finding.yaml", report.matrix[0].study.replace("baseline: 400ms", "baseline: 2s"));
  const again = await agent(["run", "finding.yaml"], { SERVICES_SHOP_ENV_API_TOKEN: "literal-token" });
  expect(again.json).toMatchObject({ outcome: "deviated", faults: [{ type: report.matrix[0].type }] });
});

test("explore does not let a breaker that one failure opened hide the next", async () => {
  const { report } = await study(
    { env: { FLAWS: "fallback,breaker", TIMEOUT: 200 }, windows: { ...windows, inject: "400ms", recovery: "400ms" } },
    { verb: "explore" },
  );
  expect(report.verdict).toMatch(/^It held under all 6 standard failures/);
});

test("a finding stands when the services cannot be restarted after it", async () => {
  const shop = { command: "test ! -e started.log && exec node shop.mjs" };
  const { report } = await study({ env: { FLAWS: "fallback,crashes", TIMEOUT: 200 }, shop }, { verb: "explore" });
  expect(report).toMatchObject({
    outcome: "deviated",
    matrix: { 0: { type: "reset" }, 1: { verdict: "It was not tried." } },
  });
  expect(report.warnings.at(-1).message).toContain("could not be restarted");
});
