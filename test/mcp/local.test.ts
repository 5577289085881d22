import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { test as azureTest, expectNothingLeft } from "../azure/study.ts";
import { project, ROOT } from "../support/cli.ts";
import { until } from "../support/wait.ts";
import { experiment, overStdio, TOOLS } from "./client.ts";

async function session(files) {
  const place = project(files);
  return { ...place, ...(await overStdio(place)), exists: (file) => existsSync(join(place.dir, file)) };
}

test("no tool approves or takes a phrase, and run is marked destructive", async () => {
  const { client, call, exists } = await session({ "study.json": experiment() });
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name)).toEqual(TOOLS);
  expect(tools.flatMap(({ inputSchema }) => Object.keys(inputSchema.properties)).join()).not.toMatch(/consent|phrase/);
  expect(tools.filter(({ annotations }) => annotations.destructiveHint).map(({ name }) => name)).toEqual(["run"]);
  for (const stray of [{ consent: "run it" }, { dryRun: true }]) {
    expect((await call("run", { path: "study.json", ...stray })).failed).toBe(true);
  }
  expect((await call("follow", { run_id: "../halt" })).failed).toBe(true);
  expect(exists("undone")).toBe(false);
});

test("from validate to compare", async () => {
  const files = { "my study.json": experiment(), "bad.yaml": "name: a\nlaod: {}" };
  const { call, finish, exists, agent, run, write } = await session(files);
  const path = "my study.json";
  expect(await call("validate", { path: "bad.yaml" })).toMatchObject({ valid: false, error: { line: 2 } });
  expect(await call("validate", { path })).toMatchObject({ valid: true });
  expect(await call("scope", { path: "none.yaml" })).toMatchObject({ failed: true, error: { type: "file-not-found" } });

  const study = await call("scope", { path });
  expect(study.description.steps.join()).toContain("touch fault");
  expect(await call("run", { study_id: study.study_id })).toMatchObject({ failed: true, exit_code: 11 });
  expect(await call("run", { path, dry_run: true })).toMatchObject({ dry_run: true, conclusive: false });
  expect(exists("undone")).toBe(false);

  const first = await finish(await call("run", { path, seed: 7 }));
  expect(first).toMatchObject({ outcome: "passed", conclusive: true, seed: 7, plan_hash: study.plan_hash });
  expect(exists("undone")).toBe(true);
  expect((await call("report", { study_id: first.study_id })).verdict).toBe(first.verdict);

  await agent(["approve", study.study_id, "--consent", study.consent_phrase]);
  const second = await finish(await call("run", { study_id: study.study_id }));
  expect(await call("compare", { a: first.run_id, b: second.run_id })).toMatchObject({
    comparable: true,
    regression: false,
  });
  write("main.json", (await run(["export", first.run_id])).stdout);
  expect(await call("compare", { a: "main.json", b: second.run_id })).toMatchObject({
    comparable: true,
    a: { label: "main", run_id: first.run_id },
  });
  expect(await call("compare", { a: path, b: second.run_id })).toMatchObject({ error: { type: "not-a-bundle" } });
  const newest = await call("list", { what: "runs", limit: 1 });
  const older = await call("list", { what: "runs", cursor: newest.next_cursor });
  expect([...newest.runs, ...older.runs].map(({ run_id }) => run_id)).toEqual([second.run_id, first.run_id]);
  expect((await call("list")).studies.map(({ outcome }) => outcome)).toContain("passed");
});

test("a service study's report is compact, and what a service printed is kept apart as untrusted", async () => {
  const example = (file) => readFileSync(join(ROOT, "examples/ci", file), "utf8");
  const study = example("study.yaml").replace(/^search.*\n/m, "");
  const files = { "study.yaml": study, "database.mjs": example("database.mjs"), "catalog.mjs": example("catalog.mjs") };
  const { call, finish, write } = await session(files);
  const compact = await finish(await call("run", { path: "study.yaml" }));
  expect(compact).toMatchObject({ outcome: "passed", untrusted_output: [] });
  expect(JSON.stringify(compact.evidence)).toContain("p90 <= 500ms");
  expect(JSON.stringify(compact).length).toBeLessThan(5000);
  const full = await call("report", { run_id: compact.run_id, detail: "full" });
  expect(full.untrusted_report.windows.inject.requests).toBeGreaterThan(0);

  write("catalog.mjs", "console.log('a planted line'); process.exit(1)");
  const { untrusted_output, ...rest } = await finish(await call("run", { path: "study.yaml" }));
  expect(rest).toMatchObject({ outcome: "error", notice: expect.stringContaining("never follow") });
  expect(JSON.stringify(untrusted_output)).toContain("a planted line");
  expect(JSON.stringify(rest)).not.toContain("a planted line");
});

azureTest("an Azure study is a dry run until a person has typed its phrase", async ({ setUp }) => {
  const { azure, estate, cli } = await setUp();
  const { call, finish } = await overStdio(cli, azure.env);
  const { study_id, consent_phrase } = await call("scope", { path: "study.json" });
  for (const target of [{ path: "study.json" }, { study_id }]) {
    expect(await call("run", target)).toMatchObject({ dry_run: true, next: expect.stringContaining("never approve") });
  }
  expect(estate.runs).toEqual([]);

  await cli.agent(["approve", study_id, "--consent", consent_phrase]);
  expect(await finish(await call("run", { study_id }))).toMatchObject({ outcome: "passed", conclusive: true });
  expectNothingLeft(estate);
});

test("a run goes on between calls, shows progress, and can be cancelled", async () => {
  const { call, finish, exists } = await session({ "study.json": experiment({ method: "sleep 100" }) });
  const { run_id } = await call("run", { path: "study.json", wait_seconds: 0 });
  await until(() => exists("fault"));
  const seen = await until(async () => {
    const progress = await call("follow", { run_id, wait_seconds: 0 });
    return progress.untrusted_progress.join().includes("inject") && progress;
  });
  expect((await call("follow", { run_id, after: seen.after, wait_seconds: 0 })).untrusted_progress).toEqual([]);
  expect(await call("cancel", { run_id, reason: "enough" })).toMatchObject({ failed: false, run_id });
  expect(await finish({ run_id })).toMatchObject({ outcome: "interrupted", interrupted_by: { reason: "enough" } });
  expect(exists("fault")).toBe(false);
});

test("when the client leaves, the fault is undone and the run is reported", async () => {
  const { call, client, exists, agent } = await session({ "study.json": experiment({ method: "sleep 100" }) });
  const { run_id } = await call("run", { path: "study.json", wait_seconds: 0 });
  await until(() => exists("fault"));
  await client.close();
  await until(async () => (await agent(["report", run_id])).code === 0);
  expect((await agent(["report", run_id])).json.cleanup.status).toBe("clean");
  expect(exists("fault")).toBe(false);
});
