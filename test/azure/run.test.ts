import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { has } from "../support/programs.ts";
import { SECRET } from "./fake/azure.ts";
import { GROUP, LOGS, READER, vm } from "./fake/estate.ts";
import { failure } from "./fake/router.ts";
import { assign } from "./fake/workspaces.ts";
import { codes, expectNothingLeft, phraseIn, studyFile, test } from "./study.ts";

describe.runIf(has("openssl")).concurrent("running an Azure study", () => {
  test("is dry without the phrase, passes with it, and is then sealed", async ({ setUp }) => {
    const { azure, cli, estate, start } = await setUp();
    const dry = await cli.agent(["run", "study.json"]);
    expect([dry.code, dry.json.dry_run, dry.json.conclusive]).toEqual([0, true, false]);
    expect((await cli.agent(["run", dry.json.study_id, "--consent", dry.json.consent_phrase.toUpperCase()])).code).toBe(
      11,
    );
    expect(estate.runs).toEqual([]);

    const { code, json } = await start(dry.json).done;
    expect(json).toMatchObject({
      outcome: "passed",
      conclusive: true,
      study_verdict: "Steady state held",
      findings: [],
      cleanup: { status: "clean" },
    });
    expect(json.scenario_run).toMatchObject({ run_id: estate.runs[0].id, status: "Succeeded", timing: "exact" });
    expect(codes(json.limitations)).not.toContain("L9");
    expect([code, estate.runs.length, azure.sent(/cancel$/).length]).toEqual([0, 1, 0]);
    expectNothingLeft(estate);
    expect((await start(dry.json).done).code).toBe(13);

    expect((await cli.run(["report", json.run_id, "--format", "html"])).stdout).toContain(
      "the fault landed: vmUp &lt; 1",
    );
    cli.write("bundle.json", (await cli.run(["export", json.run_id])).stdout);
    expect((await cli.run(["verify", "bundle.json"])).code).toBe(0);
    const stored = readdirSync(cli.home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const everything = stored.map((entry) => readFileSync(join(entry.parentPath, entry.name), "latin1")).join();
    for (const secret of [SECRET, ...azure.tokens.keys()]) expect(everything).not.toContain(secret);
  });

  test("finds one low point in the middle of the fault, and a comparison calls it a regression", async ({ setUp }) => {
    const { cli, estate, run } = await setUp();
    const good = await run();
    estate.runs.length = 0;
    cli.write("study.json", studyFile({ windows: { ...studyFile().windows, inject: "75s" } }));
    estate.metrics.Availability = ({ on, at }) =>
      on && Math.floor((at - estate.runs[0].startedAt) / 200) === 2 ? 95 : 100;
    const { code, json } = await run();
    expect([code, json.outcome, json.conclusive, json.study_verdict]).toEqual([
      1,
      "deviated",
      true,
      "Degraded but recovered",
    ]);
    expect(json.windows.inject.predicates[0]).toMatchObject({ breaches: 1, worst: 95 });
    expect((await cli.agent(["compare", good.json.run_id, json.run_id])).json.regression).toBe(true);
  });

  test("does not compare runs whose windows differ by more than a fifth", async ({ setUp }) => {
    const { cli, estate, run } = await setUp();
    const first = await run();
    estate.runs.length = 0;
    cli.write("study.json", studyFile({ windows: { ...studyFile().windows, inject: "76s" } }));
    const { code, json } = await cli.agent(["compare", first.json.run_id, (await run()).json.run_id]);
    expect([code, json.reasons]).toEqual([15, ["they differ in windows (2s, 60s, 1s against 2s, 76s, 1s)"]]);
  });

  test("takes no proof from a machine that had failed by itself, too late for the baseline to show", async ({
    setUp,
  }) => {
    const windows = { baseline: "8s", inject: "60s", recovery: "1s", ingestion: "30s" };
    const { estate, run } = await setUp({ windows }, { lagMs: 2000 });
    estate.metrics.VmAvailabilityMetric = ({ at }) =>
      estate.runs.length > 0 && at > estate.runs[0].startedAt - 1900 ? 0 : 1;
    const { json } = await run();
    expect([json.outcome, json.verdict]).toEqual(["not-exercised", expect.stringContaining("before the fault true")]);
  });

  test("waits for data that comes late", async ({ setUp }) => {
    const { run } = await setUp(
      { windows: { baseline: "5s", inject: "60s", recovery: "1s", ingestion: "30s" } },
      { lagMs: 2000 },
    );
    expect((await run()).json.outcome).toBe("passed");
  });

  test("does not pass a Succeeded run that touched nothing", async ({ setUp }) => {
    const { run } = await setUp({}, { onRun: (started) => Object.assign(started, { steps: [] }) });
    const { code, json } = await run();
    expect([code, json.outcome, json.scenario_run.status]).toEqual([2, "not-exercised", "Succeeded"]);
  });

  test.for([
    ["baseline-not-met", { Availability: () => 98 }],
    ["baseline-not-met", { VmAvailabilityMetric: () => 0 }],
    ["probe-error", { Availability: undefined }],
  ])("injects nothing on %s", async ([outcome, metrics], { setUp }) => {
    const { estate, run } = await setUp();
    Object.assign(estate.metrics, metrics);
    const { code, json } = await run();
    expect([code, json.outcome, estate.runs]).toEqual([2, outcome, []]);
    expectNothingLeft(estate);
  });

  test("takes evidence from Log Analytics, under a token of its own", async ({ setUp }) => {
    const signals = { ...studyFile().signals, errors: `logs:${LOGS}#AppExceptions | summarize errors = count()` };
    const logs = ({ on }) => ({ columns: [{ name: "errors", type: "long" }], rows: [[on ? 7 : 0]] });
    const { run } = await setUp(
      { signals, mechanism: { description: "Calls fail.", probe: "errors appears" } },
      { logs },
    );
    const { json } = await run();
    expect([json.outcome, json.windows.inject.signals.errors.max]).toEqual(["passed", 7]);
  });

  test("watches a discrete action for the whole window", async ({ setUp }) => {
    const file = {
      azure: { scenario: "VmRedeploy-1.0", action: "redeploy" },
      windows: { baseline: "2s", inject: "3s", recovery: "1s" },
    };
    const { json } = await (await setUp(file)).run();
    expect(Date.parse(json.windows.inject.to) - Date.parse(json.windows.inject.from)).toBeGreaterThanOrEqual(2990);
    expect(codes(json.limitations)).toEqual(expect.arrayContaining(["L6", "L12", "L13"]));
  });

  test.for([
    [
      "a target is swapped",
      /also hit .*vm-c.*no longer hit .*vm-a/,
      (estate) => estate.resources.splice(0, 1, vm("vm-c", "1")),
    ],
    [
      "the workspace's scopes grow",
      /scopes changed/,
      (estate) => estate.workspace.properties.scopes.push(`${GROUP}-other`),
    ],
  ])("refuses to run when %s after approval", async ([_, message, change], { setUp }) => {
    const { estate, scoped, start } = await setUp();
    const study = await scoped();
    change(estate);
    const { code, json } = await start(study).done;
    expect([code, json.error.message, estate.runs]).toEqual([14, expect.stringMatching(message), []]);
    expectNothingLeft(estate);
  });

  test("pauses for role grants, resumes on their phrase, and revokes only what it granted", async ({ setUp }) => {
    const { azure, estate, scoped, start } = await setUp({}, { needsRole: true });
    const theirs = assign(estate, vm("vm-a", "1").id, READER);
    const study = await scoped();
    const paused = await start(study).done;
    expect([paused.code, paused.json.error.message]).toEqual([19, expect.stringContaining("powerOff/action")]);
    expect((await start(study, "--consent", "grant access on ws-payments 00000000").done).code).toBe(19);
    expect([estate.assignments.size, estate.runs.length]).toEqual([1, 0]);

    const { code, json } = await start(study, "--consent", phraseIn(paused)).done;
    expect([code, json.azure.grants.length]).toEqual([0, 1]);
    expect(azure.sent(/fixResourcePermissions$/).filter(({ body }) => !body.whatIf)).toHaveLength(1);
    expect([...estate.assignments.keys()]).toEqual([theirs.toLowerCase()]);
  });

  test("rides out throttling on every call but execute", async ({ setUp }) => {
    const { azure, estate, scoped, start } = await setUp();
    const throttled = { ...failure(429, "TooManyRequests"), headers: { "retry-after": "0" } };
    const met = new Set();
    azure.intercept(/./, (_, { method, url }) =>
      met.has(method + url) ? undefined : met.add(method + url) && throttled,
    );
    const study = await scoped();
    const refused = await start(study).done;
    expect([refused.code, refused.json.error.type, azure.sent(/execute$/).length]).toEqual([1, "execute-refused", 1]);
    expectNothingLeft(estate);
    azure.intercept(/execute$/, (normally) => normally());
    expect((await start(study).done).json.outcome).toBe("passed");
  });

  test.for([
    ["operation", { executeLocation: "operation" }],
    ["listing", { executeLocation: "nowhere" }],
  ])("finds its run by the %s when the start names none", async ([way, changes], { setUp }) => {
    const { estate, run } = await setUp({}, changes);
    const { json } = await run();
    expect([json.outcome, json.scenario_run.identified_by, json.scenario_run.run_id]).toEqual([
      "passed",
      way,
      estate.runs[0].id,
    ]);
  });

  test("never sends execute twice, though its answer is a 503 after the run began", async ({ setUp }) => {
    const { azure, estate, run } = await setUp();
    azure.intercept(/execute$/, (normally) => normally() && failure(503, "ServiceUnavailable"));
    expect([(await run()).json.outcome, estate.runs.length]).toEqual(["passed", 1]);
  });

  test("reports a configuration that it could not read back as gone", async ({ setUp }) => {
    const { azure, run } = await setUp();
    azure.intercept(/^GET .*\/study-\w+$/, () =>
      azure.sent(/^DELETE .*\/study-/).length > 0 ? failure(403, "AuthorizationFailed") : undefined,
    );
    const { code, json } = await run();
    expect([code, json.outcome, json.cleanup.status]).toEqual([1, "passed", "residue"]);
    expect(json.findings).toMatchObject([
      { kind: "residue", severity: "medium", observation: expect.stringContaining("az rest --method delete") },
    ]);
    expect(codes(json.limitations)).toContain("L14");
  });
});
