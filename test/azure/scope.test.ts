import { chmodSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { delimiter, join } from "node:path";
import { describe, expect } from "vitest";
import { has } from "../support/programs.ts";
import { listen, until } from "../support/wait.ts";
import { SECRET } from "./fake/azure.ts";
import { GROUP, SUBSCRIPTION, vm } from "./fake/estate.ts";
import { failure, ok } from "./fake/router.ts";
import { codes, expectNothingLeft, phraseIn, studyFile, test } from "./study.ts";

const writes = (azure) => azure.sent(/^(PUT|POST|DELETE) /);

describe.runIf(has("openssl")).concurrent("scoping an Azure study", () => {
  test("freezes Azure's own plan, announces its one write, and leaves nothing", async ({ setUp }) => {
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

  test("lists actions and scenarios, over several pages, for a file that names neither", async ({ setUp }) => {
    const { azure, cli, scope } = await setUp({ azure: { scenario: undefined, action: undefined } });
    expect((await scope("--list-actions")).json.actions).toHaveLength(3);
    expect((await cli.run(["scope", "study.json", "--list-scenarios"])).stdout).toMatch(
      /VmDown-1.0 \(Recommended\)[\s\S]*duration = PT15M/,
    );
    expect(writes(azure)).toEqual([]);
  });

  test.for([
    [16, /matches 2 actions/, { azure: { action: "compute" } }],
    [16, /no scenario "VmDwon-1.0".*Did you mean "VmDown-1.0"/, { azure: { scenario: "VmDwon-1.0" } }],
    [16, /"shutdown" matches 2 actions/, { azure: { scenario: "VmRedeploy-1.0" } }],
    [10, /and not microsoft-compute-redeploy/, { azure: { action: "redeploy" } }],
    [
      10,
      /applies to .*ScaleSets, but the scope holds/,
      { azure: { scenario: "ComputeZoneDown-1.1", action: "ScaleSet-shutdown" } },
    ],
    [10, /no parameter "duraton".*"duration"/, { azure: { parameters: { duraton: "PT1S" } } }],
    [10, /mode: .*soft/, { azure: { action_parameters: { mode: "gentle" } } }],
    [10, /remove every discovered resource/, { azure: { exclusions: { resources: GROUP } } }],
    [14, /is in eastus2, not westus/, { azure: { location: "West US" } }],
    [14, /Add `stop_when`/, { stop_when: [] }],
  ])("stops with %i before it writes anything: %s", async ([exit, message, file], { setUp }) => {
    const { azure, scope } = await setUp(file);
    const { code, json } = await scope();
    expect([code, json.outcome]).toEqual([exit, "error"]);
    expect(json.error.message).toMatch(message);
    expect(writes(azure)).toEqual([]);
  });

  test.for([
    [14, /no resource for any leg/, { azure: { filters: { zones: 3 } } }],
    [10, /lasts 15 min .* watched for 60 s/, { azure: { parameters: {} } }],
    [14, /sets abrupt to false/, { azure: { action_parameters: { abrupt: true } } }],
    [10, /"vmUp" needs a resource.*orders, vm-a, vm-b/, { azure: { filters: {} } }],
    [21, /0.05 events/, { exposure: { events_per_second: 0.05 } }],
  ])("stops with %i on Azure's plan, and deletes the preflight: %s", async ([exit, message, file], { setUp }) => {
    const { estate, scope } = await setUp(file);
    const { code, json } = await scope();
    expect([code, json.error.message]).toEqual([exit, expect.stringMatching(message)]);
    expectNothingLeft(estate);
  });

  test("takes a short action name and metrics with no resource, where only one of each is possible", async ({
    setUp,
  }) => {
    const { cli, scope, scoped } = await setUp({}, { resources: [vm("vm-a", "1")] });
    cli.write(
      "study.json",
      `name: payments-zone-down
azure:
  subscription: ${SUBSCRIPTION}
  resource_group: rg-prod
  workspace: ws-payments
  scenario: ComputeZoneDown-1.1
  action: shutdown
  parameters: { duration: PT5M }
signals: { successRate: "metrics:Availability", vmUp: "metrics:VmAvailabilityMetric" }
steady_state: [successRate >= 99.5]
stop_when: [successRate < 90]
mechanism:
  description: Zone 1's machines stop, and the others take their traffic.
  probe: vmUp < 1
windows: { baseline: 5m, inject: 10m, recovery: 10m }
exposure: { events_per_second: 2, eligible_fraction: 0.25 }
interval: 200ms
`,
    );
    const { spec } = (await scoped("--consent", phraseIn(await scope()))).plan;
    expect([spec.action.name, spec.exercise.model.expected_events]).toEqual(["microsoft-compute-shutdown", 150]);
  });

  test("reads its listings side by side", async ({ setUp }) => {
    const { azure, scoped } = await setUp();
    azure.intercept(/\/actions$/, (normally) =>
      until(() => azure.sent(/discoveredResources$/).length > 0).then(normally),
    );
    await scoped();
    expect(azure.sent(/\/actions$/)).toHaveLength(2);
  });

  test("goes through HTTPS_PROXY, but for NO_PROXY", async ({ setUp, onTestFinished }) => {
    const { azure, cli } = await setUp();
    const sockets = [];
    const proxy = createServer().on("connect", (request, client) => {
      if (`https://${request.url}` !== azure.arm) return void client.destroy();
      const upstream = connect(Number(new URL(azure.arm).port), "127.0.0.1", () => {
        sockets.push(upstream.localPort);
        client.write("HTTP/1.1 200 OK\r\n\r\n");
        client.pipe(upstream).pipe(client);
      });
      client.on("error", () => upstream.destroy());
      upstream.on("error", () => client.destroy());
    });
    const HTTPS_PROXY = `http://127.0.0.1:${await listen(proxy)}`;
    onTestFinished(() => void proxy.close());
    const list = (env) => cli.agent(["scope", "study.json", "--list-actions"], env);
    expect([(await list({ HTTPS_PROXY, NO_PROXY: "127.0.0.1" })).code, sockets]).toEqual([0, []]);
    azure.requests.length = 0;
    expect((await list({ HTTPS_PROXY })).code).toBe(0);
    expect(azure.requests.filter(({ port }) => !sockets.includes(port))).toEqual([]);
    expect((await list({ HTTPS_PROXY: "127.0.0.1 3128" })).json.error.message).toContain("HTTPS_PROXY must be");
  });

  test("has no catalogue to fall back on", async ({ setUp }) => {
    const { azure, scope } = await setUp();
    azure.intercept(/\/actions$/, () => failure(403, "AuthorizationFailed"));
    const { code, json } = await scope();
    expect([code, json.error.message]).toEqual([16, expect.stringContaining("403 AuthorizationFailed")]);
  });

  test.for([
    [
      17,
      /vm-a: The agent is missing/,
      {
        status: "RequiresAttention",
        validationErrors: { resource: [{ resourceId: "vm-a", errorMessage: "The agent is missing." }] },
      },
    ],
    [14, /plan cannot be read/, { status: "Succeeded", executionPlanJson: '{"experiment":{}}' }],
  ])("stops with %i on a validation that is of no use", async ([exit, message, properties], { setUp }) => {
    const { azure, estate, scope } = await setUp();
    azure.intercept(/validations\/latest$/, () => ok({ properties }));
    const { code, json } = await scope();
    expect([code, json.error.message]).toEqual([exit, expect.stringMatching(message)]);
    expectNothingLeft(estate);
  });

  test("pauses on a partial scenario until its own phrase is given", async ({ setUp }) => {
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
    expect((await run()).json).toMatchObject({ dry_run: true, exit_code: 0, consent_phrase: study.consent_phrase });
    expect((await run("--consent", study.consent_phrase)).json.outcome).toBe("passed");
  });

  test("plans offline without a request, and that plan cannot run", async ({ setUp }) => {
    const { azure, cli, scoped, start } = await setUp();
    const study = await scoped("--skip-discovery");
    expect(study.gates.find(({ name }) => name === "region")).toMatchObject({ passed: true, unverified: true });
    expect((await cli.run(["show", study.study_id])).stdout).toMatch(/✓ steady-state: .*\? region: Not checked/s);
    expect(codes(study.limitations)).toEqual(expect.arrayContaining(["L10", "L15"]));
    expect(study.plan.spec).toMatchObject({
      action: { source: "unverified-offline" },
      scope: { discovered_count: null },
    });
    expect((await start(study).done).code).toBe(14);
    expect([azure.requests.length, azure.tokens.size]).toEqual([0, 0]);
  });

  test("creates a workspace only on request, and makes it a Reader only under the phrase", async ({ setUp }) => {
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

  test("borrows roles only if Azure will not plan without them", async ({ setUp }) => {
    const { estate, scope, scoped } = await setUp({}, { needsRole: true, planWithoutRole: false });
    const paused = await scope();
    expect(paused.code).toBe(19);
    const study = await scoped("--consent", phraseIn(paused));
    expect(study.description.steps.join()).toContain(phraseIn(paused));
    expectNothingLeft(estate);
  });

  test.for(["SIGINT", "SIGKILL"])("deletes the preflight configuration after %s", async (signal, { setUp }) => {
    const { azure, cli, estate } = await setUp();
    azure.intercept(/validations\/latest$/, () => new Promise(() => {}));
    const scoping = cli.start(["scope", "study.json"]);
    await until(() => azure.sent(/validations\/latest$/).length > 0);
    expect((await scoping.stop(signal)).code).not.toBe(0);
    await until(() => estate.configurations.size === 0);
  });

  test("says so when the preflight configuration will not go", async ({ setUp }) => {
    const { azure, scope } = await setUp();
    azure.intercept(/^DELETE /, () => ({ status: 204 }));
    const { code, json } = await scope();
    expect([code, json.error.message]).toEqual([1, expect.stringContaining("az rest --method delete")]);
  });

  test("follows no link to another origin", async ({ setUp }) => {
    const { azure, scope } = await setUp();
    azure.intercept(/\/actions$/, () => ok({ value: [], nextLink: `${azure.logs}/more` }));
    const { code, json } = await scope();
    expect([code, json.error.message]).toEqual([16, expect.stringContaining(`a token goes only to ${azure.arm}`)]);
  });

  test("signs in by the environment, then workload identity, then the Azure CLI, and otherwise has no adapter", async ({
    setUp,
  }) => {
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

  test("validates without a request", async ({ setUp }) => {
    const { azure, cli } = await setUp();
    expect((await cli.agent(["validate", "study.json"])).json.valid).toBe(true);
    cli.write("study.json", studyFile({ steady_state: "sucessRate > 1" }));
    expect((await cli.agent(["validate", "study.json"])).json.error.message).toContain('Did you mean "successRate"');
    expect(azure.requests).toEqual([]);
  });
});
