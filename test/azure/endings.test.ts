import { join } from "node:path";
import { createClient } from "@libsql/client";
import { describe, expect } from "vitest";
import { has } from "../support/programs.ts";
import { until } from "../support/wait.ts";
import { vm } from "./fake/estate.ts";
import { failure } from "./fake/router.ts";
import { isActive } from "./fake/runs.ts";
import { codes, expectNothingLeft, LONG, test } from "./study.ts";

const hang = () => new Promise(() => {});

describe.runIf(has("openssl")).concurrent("how an Azure run ends", () => {
  test("the stop rule cancels it while every status read hangs", async ({ setUp }) => {
    const { azure, estate, midFault } = await setUp(LONG);
    azure.intercept(/^GET .*\/runs\/[^/]+$/, hang);
    const running = await midFault();
    estate.metrics.Availability = ({ on }) => (on ? 50 : 100);
    const { code, json } = await running.done;
    expect([code, json.outcome, json.cleanup.status]).toEqual([1, "interrupted", "clean"]);
    expect(json.interrupted_by).toEqual({ kind: "safeguard", name: "successRate < 90", reason: "successRate was 50" });
    expect(json.findings[0]).toMatchObject({ kind: "predicate", severity: "high" });
    expect(azure.sent(/cancel$/)).toHaveLength(1);
    expectNothingLeft(estate);
  });

  test("a stop signal that cannot be read cancels it", async ({ setUp }) => {
    const { azure, estate, midFault } = await setUp(LONG);
    const running = await midFault();
    azure.intercept(/metrics$/, () => failure(403, "AuthorizationFailed"));
    expect((await running.done).json.interrupted_by.reason).toMatch(/could not be read 3 times running: .*403/);
    expectNothingLeft(estate);
  });

  test("a run that reaches beyond the plan is cancelled", async ({ setUp }) => {
    const { estate, run } = await setUp(LONG, { onRun: ({ steps }) => steps[0].targets.push(vm("vm-b", "2")) });
    const { json } = await run();
    expect([json.outcome, json.findings[0].kind, json.findings[0].severity]).toEqual([
      "interrupted",
      "collateral",
      "critical",
    ]);
    expectNothingLeft(estate);
  });

  test("a fault that outlasts its window is cancelled, and judged", async ({ setUp }) => {
    const { estate, run } = await setUp({
      ...LONG,
      windows: { baseline: "2s", inject: "2s", recovery: "1s" },
      accept_fault_duration: "10m",
    });
    const { json } = await run();
    expect([json.outcome, json.scenario_run.status]).toEqual(["passed", "Canceled"]);
    expect(codes(json.limitations)).toContain("L8");
    expectNothingLeft(estate);
  });

  test("SIGTERM cancels it, through throttling", async ({ setUp }) => {
    const { azure, estate, midFault } = await setUp(LONG);
    azure.intercept(/cancel$/, () => (azure.sent(/cancel$/).length < 8 ? failure(429, "TooManyRequests") : undefined));
    const { json } = await (await midFault()).stop();
    expect([json.interrupted_by.kind, json.cleanup.status]).toEqual(["signal", "clean"]);
    expectNothingLeft(estate);
  });

  test("a halt cancels it", async ({ setUp }) => {
    const { cli, estate, midFault } = await setUp(LONG);
    const running = await midFault();
    await cli.run(["halt"]);
    expect((await running.done).json.interrupted_by.kind).toBe("halt");
    expectNothingLeft(estate);
  });

  test.for([
    ["in mid-fault", /^GET .*\/runs\/[^/]+$/],
    ["before execute is answered", /execute$/],
    ["before the grant is answered", /fixResourcePermissions$/],
  ])("a kill %s leaves no run, role or configuration", async ([_, moment], { setUp }) => {
    const { azure, cli, estate, scoped, start } = await setUp(LONG, { needsRole: true });
    const study = await scoped();
    const running = start(study, "--consent", /grant access on \S+ \w+/.exec(study.description.steps.join())[0]);
    let reached = false;
    azure.intercept(moment, (normally, { body }) => {
      if (reached || body?.whatIf) return undefined;
      reached = Boolean(normally());
      return hang();
    });
    await until(() => reached);
    expect(estate.assignments.size).toBe(1);
    await running.stop("SIGKILL");
    await until(() => estate.configurations.size === 0);
    expectNothingLeft(estate);
    const report = await until(async () => {
      const { json } = await cli.agent(["report", study.study_id]);
      return json.cleanup?.status === "clean" && json.run_id && json;
    });
    expect(report.outcome).toBe("aborted");
  });

  test("a run that Azure neither names nor lists keeps its configuration, and seals the study", async ({ setUp }) => {
    const { estate, scoped, start } = await setUp(LONG, {
      executeLocation: "nowhere",
      onRun: (run) => Object.assign(run, { hidden: true }),
    });
    const study = await scoped();
    const { code, json } = await start(study).done;
    expect([code, json.outcome, json.cleanup.status, estate.configurations.size]).toEqual([1, "aborted", "residue", 1]);
    expect(json.findings[0]).toMatchObject({ kind: "residue", severity: "high" });
    expect((await start(study).done).code).toBe(13);

    estate.runs[0].hidden = false;
    expect([(await start(await scoped()).done).code, estate.runs.length]).toEqual([10, 1]);
  });

  test("a cancel that Azure refuses is residue, with the command to end it by hand", async ({ setUp }) => {
    const { azure, estate, midFault } = await setUp({ ...LONG, interval: "100ms" });
    azure.intercept(/cancel$/, () => failure(403, "AuthorizationFailed"));
    const running = await midFault();
    estate.metrics.Availability = ({ on }) => (on ? 50 : 100);
    const { json } = await running.done;
    expect([json.cleanup.status, isActive(estate.runs[0]), estate.configurations.size]).toEqual(["residue", true, 1]);
    expect(json.findings.map(({ observation }) => observation).join()).toMatch(
      new RegExp(`403.*az rest --method post .*${estate.runs[0].id}/cancel`),
    );
  });

  test.for([
    [12, "was tampered with", ["PT1S", "PT9M"]],
    [23, "is of an older contract", ['"contract":1', '"contract":0']],
  ])("exits %i, without a request, when the stored plan %s", async ([exit, _, args], { setUp }) => {
    const { azure, cli, scoped, start } = await setUp();
    const study = await scoped();
    const database = createClient({ url: `file:${join(cli.home, "shakedown.db")}` });
    await database.execute({ sql: "UPDATE studies SET plan = replace(plan, ?, ?)", args });
    database.close();
    azure.requests.length = 0;
    expect([(await start(study).done).code, azure.requests]).toEqual([exit, []]);
  });
});
