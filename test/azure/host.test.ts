import { existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { has } from "../support/programs.ts";
import { until } from "../support/wait.ts";
import { expectNothingLeft, LONG, studyFile, test } from "./study.ts";

const read = (path) => JSON.parse(readFileSync(path, "utf8"));
const resultPath = (requestPath) => requestPath.replace(/request\.json$/, "result.json");

function write(path, result) {
  writeFileSync(`${path}.draft`, JSON.stringify(result));
  renameSync(`${path}.draft`, path);
}

/** Does what a host does: makes the stored call, and stores its result. */
function answer(azure, requestPath) {
  const { operationId, requestHash, ...request } = read(requestPath);
  const result = { operationId, requestHash, result: azure.call(request) };
  write(resultPath(requestPath), result);
  return result;
}

/** Answers each request as it appears, until the test ends. */
function attend({ azure, cli }, onTestFinished) {
  const folder = join(cli.home, "azure", "operations");
  const timer = setInterval(() => {
    for (const name of existsSync(folder) ? readdirSync(folder) : []) {
      const path = join(folder, name);
      try {
        if (name.endsWith(".request.json") && !existsSync(resultPath(path))) answer(azure, path);
      } catch (error) {
        if (error.code !== "ENOENT") throw error;
      }
    }
  }, 20);
  onTestFinished(() => clearInterval(timer));
}

/** Answers each pause, until scoping ends or `enough` says so. */
async function scopeThroughHost({ azure, scope }, enough = () => false) {
  for (let pauses = 0; pauses < 50; pauses++) {
    const { code, json } = await scope("--adapter", "external");
    if (code !== 18 || enough()) return json;
    answer(azure, json.request_path);
  }
}

describe.runIf(has("openssl")).concurrent("the external adapter", () => {
  test("scopes one call at a time, runs only beside a live host, and cancels through it", {
    timeout: 600_000,
  }, async ({ setUp, onTestFinished }) => {
    const given = await setUp(LONG);
    const { azure, cli, estate, start } = given;
    const study = await scopeThroughHost(given);
    expect(study.plan.spec.adapter).toBe("external");
    // A poll that is repeated is a new request, and gets a new answer.
    expect([azure.sent(/validations\/latest$/).length, azure.sent(/^PUT /).length]).toEqual([2, 1]);
    expectNothingLeft(estate);

    const alone = await cli.agent(["run", study.study_id, "--consent", study.consent_phrase], {
      SHAKEDOWN_AZURE_HOST_WAIT: "100ms",
    });
    expect([alone.code, read(alone.json.request_path).planHash]).toEqual([18, study.plan_hash]);

    attend(given, onTestFinished);
    const running = start(study);
    await until(() => estate.runs.length > 0);
    estate.metrics.Availability = ({ on }) => (on ? 50 : 100);
    const { json } = await running.done;
    expect([json.interrupted_by.kind, json.cleanup.status, azure.tokens.size]).toEqual(["safeguard", "clean", 0]);
    expectNothingLeft(estate);
  });

  test.for(["identity", "external"])(
    "owns up to what an abandoned scope holds, and the next scope, by %s, removes it",
    async (adapter, { setUp }) => {
      const given = await setUp();
      const { azure, cli, estate, scoped } = given;
      const paused = await scopeThroughHost(given, () => estate.configurations.size > 0);
      const [name] = estate.configurations.keys();
      expect(paused.cleanup).toMatchObject({
        status: "unknown",
        items: [{ description: `configuration ${name}`, message: expect.stringContaining("az rest --method delete") }],
      });

      cli.write("study.json", studyFile({ hypothesis: "The file has changed." }));
      if (adapter === "identity") await scoped();
      else await scopeThroughHost(given, () => azure.sent(/ws-payments$/).length > 1);
      expectNothingLeft(estate);
      expect([existsSync(paused.request_path), readdirSync(join(cli.home, "azure", "owed"))]).toEqual([false, []]);
    },
  );

  test("rejects a result that is forged, replayed, malformed or changed, and takes a failed call", async ({
    setUp,
  }) => {
    const { azure, scope } = await setUp();
    const step = async () => (await scope("--adapter", "external", "--list-actions")).json;
    const rejected = async (why) =>
      expect((await step()).error).toMatchObject({ type: "result-rejected", message: expect.stringMatching(why) });

    const first = await step();
    expect(await step()).toEqual(first);
    const honest = answer(azure, first.request_path);
    write(first.result_path, { ...honest, requestHash: "0".repeat(64) });
    await rejected(/not those of its request/);
    write(first.result_path, { ...honest, result: { status: 200, body: { value: [] } } });
    await rejected(/not Azure's answer to workspace.get/);
    write(first.result_path, honest);

    const second = await step();
    write(second.result_path, { ...honest, operationId: read(second.request_path).operationId });
    await rejected(/not those of its request/);
    write(first.result_path, {
      ...honest,
      result: { ...honest.result, body: { ...honest.result.body, location: "westus" } },
    });
    await rejected(/changed since it was accepted/);
    write(first.result_path, honest);

    const { operationId, requestHash } = read(second.request_path);
    write(second.result_path, {
      operationId,
      requestHash,
      result: { status: 403, body: { error: { code: "AuthorizationFailed" } } },
    });
    expect((await step()).exit_code).toBe(16);

    // That session is over, and its answers are of no use to the next.
    const fresh = await step();
    write(fresh.result_path, honest);
    await rejected(/not those of its request/);
  });
});
