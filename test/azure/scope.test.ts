import { chmodSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, test } from "vitest";
import { has } from "../support/programs.ts";
import { until } from "../support/wait.ts";
import { SECRET } from "./fake/azure.ts";
import { GROUP, vm } from "./fake/estate.ts";
import { failure, ok } from "./fake/router.ts";
import { codes, expectNothingLeft, phraseIn, setUp, studyFile } from "./study.ts";

const writes = (azure) => azure.sent(/^(PUT|POST|DELETE) /);

describe.runIf(has("openssl"))("scoping an Azure study", () => {
  test("freezes Azure's own plan, announces its one write, and leaves nothing", async () => {
    const { azure, estate, scope } = await setUp();
    const { code, json, stderr } = await scope();
    expect(code).toBe(0);
    expect(json.consent_phrase).toBe(
      `inject microsoft-compute-shutdown into ws-payments ${json.plan_hash.slice(0, 8)}`,
    );
    expect(json.description.targets).toEqual([vm("vm-a", "1").id.toLowerCase()]);
    expect(json.plan.spec.scope.resources.map(({ standing }) => standing)).toEqual([
      "included",
      "unverified",
      "unverified",
    ]);
    expect(json.plan.spec.exercise.model.expected_events).toBe(5);
    expect(stderr).toMatch(/Creating the configuration preflight-/);
    expect(writes(azure).map(({ method }) => method)).toEqual(["PUT", "POST", "DELETE"]);
    expect(writes(azure)[0].body.properties).toMatchObject({
      parameters: [{ key: "duration", value: "PT1S" }],
      filters: { zones: ["1"] },
    });
    expectNothingLeft(estate);

    estate.resources.reverse();
    expect((await scope()).json.plan_hash).toBe(json.plan_hash);
  });

  test("lists actions and scenarios, over several pages, for a file that names neither", async () => {
    const { azure, cli, scope } = await setUp({ azure: { scenario: undefined, action: undefined } });
    expect((await scope("--list-actions")).json.actions).toHaveLength(3);
    expect((await cli.run(["scope", "study.json", "--list-scenarios"])).stdout).toMatch(
      /VmDown-1.0 \(Recommended\)[\s\S]*duration = PT15M/,
    );
    expect(writes(azure)).toEqual([]);
  });

  test.each([
    [16, /matches 2 actions/, { azure: { action: "compute" } }],
    [16, /no scenario "VmDwon-1.0".*Did you mean "VmDown-1.0"/, { azure: { scenario: "VmDwon-1.0" } }],
    [10, /and not microsoft-compute-redeploy/, { azure: { action: "redeploy" } }],
    [
      10,
      /applies to .*ScaleSets, but the scope holds/,
      { azure: { scenario: "ComputeZoneDown-1.1", action: "StopInstances" } },
    ],
    [10, /no parameter "duraton".*"duration"/, { azure: { parameters: { duraton: "PT1S" } } }],
    [10, /mode: .*soft/, { azure: { action_parameters: { mode: "gentle" } } }],
    [10, /remove every discovered resource/, { azure: { exclusions: { resources: GROUP } } }],
    [14, /is in eastus2, not westus/, { azure: { location: "West US" } }],
    [14, /Add `stop_when`/, { stop_when: [] }],
  ])("stops with %i before it writes anything: %s", async (exit, message, file) => {
    const { azure, scope } = await setUp(file);
    const { code, json } = await scope();
    expect([code, json.outcome]).toEqual([exit, "error"]);
    expect(json.error.message).toMatch(message);
    expect(writes(azure)).toEqual([]);
  });

  test.each([
    [14, /no resource for any leg/, { azure: { filters: { zones: 3 } } }],
    [10, /lasts 15 min .* watched for 60 s/, { azure: { parameters: {} } }],
    [14, /sets abrupt to false/, { azure: { action_parameters: { abrupt: true } } }],
    [10, /"vmUp" needs a resource/, { azure: { filters: {} } }],
    [21, /0.05 events/, { exposure: { events_per_second: 0.05 } }],
  ])("stops with %i on Azure's plan, and deletes the preflight: %s", async (exit, message, file) => {
    const { estate, scope } = await setUp(file);
    const { code, json } = await scope();
    expect([code, json.error.message]).toEqual([exit, expect.stringMatching(message)]);
    expectNothingLeft(estate);
  });

  test("has no catalogue to fall back on", async () => {
    const { azure, scope } = await setUp();
    azure.intercept(/\/actions$/, () => failure(403, "AuthorizationFailed"));
    const { code, json } = await scope();
    expect([code, json.error.message]).toEqual([16, expect.stringContaining("403 AuthorizationFailed")]);
  });

  test.each([
    [
      17,
      /vm-a: The agent is missing/,
      {
        status: "RequiresAttention",
        validationErrors: { resource: [{ resourceId: "vm-a", errorMessage: "The agent is missing." }] },
      },
    ],
    [14, /plan cannot be read/, { status: "Succeeded", executionPlanJson: '{"experiment":{}}' }],
  ])("stops with %i on a validation that is of no use", async (exit, message, properties) => {
    const { azure, estate, scope } = await setUp();
    azure.intercept(/validations\/latest$/, () => ok({ properties }));
    const { code, json } = await scope();
    expect([code, json.error.message]).toEqual([exit, expect.stringMatching(message)]);
    expectNothingLeft(estate);
  });

  test("pauses on a partial scenario until its own phrase is given", async () => {
    const { cli, scope, scoped } = await setUp({ azure: { scenario: "ComputeZoneDown-1.1" } });
    const paused = await scope();
    expect([paused.code, phraseIn(paused)]).toEqual([
      20,
      expect.stringMatching(/^accept partial scenario 1 of 2 [0-9a-f]{8}$/),
    ]);
    expect((await scope("--consent", "accept partial scenario 1 of 2 00000000")).code).toBe(20);
    const study = await scoped("--consent", phraseIn(paused));
    expect(codes(study.limitations)).toContain("L11");
    const run = (...args) => cli.agent(["run", "study.json", "--consent", phraseIn(paused), ...args]);
    expect((await run()).json.run_id).toBeNull();
    expect((await run("--consent", study.consent_phrase)).json.outcome).toBe("passed");
  });

  test("plans offline without a request, and that plan cannot run", async () => {
    const { azure, scoped, start } = await setUp();
    const study = await scoped("--skip-discovery");
    expect(codes(study.limitations)).toEqual(expect.arrayContaining(["L10", "L15"]));
    expect(study.plan.spec).toMatchObject({
      action: { source: "unverified-offline" },
      scope: { discovered_count: null },
    });
    expect((await start(study).done).code).toBe(14);
    expect([azure.requests.length, azure.tokens.size]).toEqual([0, 0]);
  });

  test("creates a workspace only on request, and makes it a Reader only under the phrase", async () => {
    const { azure, estate, scope, scoped } = await setUp({ azure: { location: "eastus2" } }, { workspace: null });
    expect((await scope()).code).toBe(10);
    expect(writes(azure)).toEqual([]);
    const paused = await scope("--create-workspace");
    expect([paused.code, estate.assignments.size]).toEqual([19, 0]);
    const study = await scoped("--create-workspace", "--consent", phraseIn(paused));
    expect(codes(study.limitations)).toContain("L14");
    expect([estate.assignments.size, azure.sent(/refreshRecommendations$/).length]).toEqual([1, 2]);
    expect((await scoped()).plan_hash).toBe(study.plan_hash);
  });

  test("borrows roles only if Azure will not plan without them", async () => {
    const { estate, scope, scoped } = await setUp({}, { needsRole: true, planWithoutRole: false });
    const paused = await scope();
    expect(paused.code).toBe(19);
    const study = await scoped("--consent", phraseIn(paused));
    expect(study.description.steps.join()).toContain(phraseIn(paused));
    expectNothingLeft(estate);
  });

  test.each(["SIGINT", "SIGKILL"])("deletes the preflight configuration after %s", async (signal) => {
    const { azure, cli, estate } = await setUp();
    azure.intercept(/validations\/latest$/, () => new Promise(() => {}));
    const scoping = cli.start(["scope", "study.json"]);
    await until(() => azure.sent(/validations\/latest$/).length > 0);
    expect((await scoping.stop(signal)).code).not.toBe(0);
    await until(() => estate.configurations.size === 0);
  });

  test("says so when the preflight configuration will not go", async () => {
    const { azure, scope } = await setUp();
    azure.intercept(/^DELETE /, () => ({ status: 204 }));
    const { code, json } = await scope();
    expect([code, json.error.message]).toEqual([1, expect.stringContaining("az rest --method delete")]);
  });

  test("follows no link to another origin", async () => {
    const { azure, scope } = await setUp();
    azure.intercept(/\/actions$/, () => ok({ value: [], nextLink: `${azure.logs}/more` }));
    const { code, json } = await scope();
    expect([code, json.error.message]).toEqual([16, expect.stringContaining(`a token goes only to ${azure.arm}`)]);
  });

  test("signs in by the environment, then workload identity, then the Azure CLI, and otherwise has no adapter", async () => {
    const { azure, cli } = await setUp();
    const answer = {
      accessToken: azure.issue(`${azure.arm}/.default`),
      expires_on: Math.round(Date.now() / 1e3) + 3600,
    };
    cli.write("federated", SECRET);
    cli.write(
      "bin/az",
      `#!/bin/sh\n[ -n "$SIGNED_IN" ] && echo '${JSON.stringify(answer)}' || { echo "Please run 'az login'" >&2; exit 1; }\n`,
    );
    chmodSync(join(cli.dir, "bin/az"), 0o755);
    const chain = {
      SHAKEDOWN_AZURE_CREDENTIAL: undefined,
      AZURE_CLIENT_SECRET: undefined,
      PATH: `${join(cli.dir, "bin")}${delimiter}${process.env.PATH}`,
    };
    const list = (env) => cli.agent(["scope", "study.json", "--list-actions"], { ...chain, ...env });
    expect((await list({ AZURE_CLIENT_SECRET: SECRET })).code).toBe(0);
    expect((await list({ AZURE_FEDERATED_TOKEN_FILE: join(cli.dir, "federated") })).code).toBe(0);
    expect((await list({ SIGNED_IN: "1" })).code).toBe(0);
    expect((await list({})).code).toBe(22);
    // A wrong secret does not fall through to somebody's own sign-in.
    expect((await list({ AZURE_CLIENT_SECRET: "wrong", SIGNED_IN: "1" })).code).toBe(22);
  });

  test("validates without a request", async () => {
    const { azure, cli } = await setUp();
    expect((await cli.agent(["validate", "study.json"])).json.valid).toBe(true);
    cli.write("study.json", studyFile({ steady_state: "sucessRate > 1" }));
    expect((await cli.agent(["validate", "study.json"])).json.error.message).toContain('Did you mean "successRate"');
    expect(azure.requests).toEqual([]);
  });
});
