import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project } from "../support/cli.ts";
import { commit } from "../support/team.ts";
import { until } from "../support/wait.ts";
import { heldStudy, switchStudy, textOf } from "./switch.ts";

test("a study is scoped, approved, run once and found again", async () => {
  const here = project({ "my études/study.json": switchStudy() });
  const { study_id, consent_phrase, plan_hash } = (await here.agent(["scope", "my études/study.json"])).json;
  expect((await here.agent(["run", study_id])).code).toBe(11);
  expect((await here.agent(["approve", study_id])).code).toBe(11);
  expect((await here.agent(["approve", study_id, "--consent", "yes"])).code).toBe(11);
  expect((await here.agent(["approve", study_id, "--consent", consent_phrase])).code).toBe(0);
  expect((await here.agent(["run", study_id, "--var", "a=b"])).code).toBe(12);
  expect(textOf(here, "my études/undone")).toBeNull();

  const run = await here.agent([
    "run",
    study_id,
    "--seed",
    "7",
    "--events-file",
    "out/events",
    "--report",
    "out/r.xml",
  ]);
  expect(run.json).toMatchObject({ outcome: "passed", conclusive: true, exit_code: 0, plan_hash, seed: 7 });
  expect(textOf(here, "my études/undone")).toBe("undone\n");
  expect(JSON.parse(textOf(here, "out/events").trim().split("\n").at(-1)).type).toBe("run.finished");
  expect(textOf(here, "out/r.xml")).toContain('failures="0"');
  expect(readdirSync(join(here.home, "live"))).toEqual([]);

  expect((await here.agent(["run", study_id])).code).toBe(11);
  expect((await here.agent(["report", study_id])).json).toEqual(run.json);
  expect((await here.run(["list"])).stdout).toMatch(new RegExp(`${study_id} +switch .* passed`));
  expect((await here.run(["show", study_id])).stdout).toContain(run.json.run_id);
  expect((await here.agent(["show", run.json.run_id])).json.status).toBe("finished");
});

test("a dry run executes nothing, and is not conclusive", async () => {
  const here = project({ "study.json": switchStudy({ setup: "touch ran" }) });
  const { code, json } = await here.agent(["run", "study.json", "--dry-run"]);
  expect([code, json.conclusive, json.dry_run, textOf(here, "ran")]).toEqual([0, false, true, null]);
});

test("a tracked file that changes after scoping stops the run, until it is put back", async () => {
  const here = project({ "study.json": switchStudy(), "app.js": "one" });
  commit(here.dir);
  here.write("app.js", "two");
  const { study_id, consent_phrase } = (await here.agent(["scope", "study.json"])).json;
  const run = () => here.agent(["run", study_id, "--consent", consent_phrase]);
  here.write("app.js", "three");
  expect((await run()).json).toMatchObject({ outcome: "error", exit_code: 12, error: { type: "source-changed" } });
  here.write("app.js", "two");
  commit(here.dir);
  expect((await run()).code).toBe(0);
});

test("eight runs at once on one new home lose no write", async () => {
  const names = Array.from({ length: 8 }, (_, index) => `s${index}`);
  const here = project(Object.fromEntries(names.map((name) => [`${name}/study.json`, switchStudy({ name })])));
  const runs = await Promise.all(names.map((name) => here.agent(["run", `${name}/study.json`])));
  expect(runs.map(({ json }) => json.outcome)).toEqual(names.map(() => "passed"));
  for (const { json } of runs) {
    here.write("bundle.json", (await here.run(["export", json.run_id])).stdout);
    expect((await here.agent(["verify", "bundle.json"])).json).toMatchObject({ valid: true, run_id: json.run_id });
  }
});

test("a second run waits for the lock, and another CLI can cancel either", async () => {
  const here = project({ "study.json": heldStudy() });
  const first = here.start(["run", "study.json", "--output", "agent"]);
  await until(() => textOf(here, "fault") !== null);
  const second = here.start(["run", "study.json", "--output", "agent"]);
  await until(() => second.output.stderr.includes("lock"));
  for (const { run_id } of (await here.agent(["list", "--runs"])).json.items) {
    expect((await here.agent(["cancel", run_id, "--reason", "enough"])).code).toBe(0);
  }
  for (const { json } of [await first.done, await second.done]) {
    expect(json).toMatchObject({ outcome: "interrupted", interrupted_by: { kind: "cancel", reason: "enough" } });
  }
  expect([textOf(here, "fault"), textOf(here, "undone")]).toEqual([null, "undone\n"]);
});

test.each([
  [["run", "missing.yaml"], "file-not-found"],
  [["run", "."], "file-not-found"],
  [["run", "utf16.yaml"], "not-utf8"],
  [["run", "/dev/zero"], "file-too-large"],
  [["run", "study.json", "--seed", "x"], "bad-arguments"],
  [["run", "study.json", "--detach"], "bad-arguments"],
  [["run", "study.json", "--report", "study.json"], "bad-arguments"],
  [["run", "study.json", "--dry", "all"], "bad-arguments"],
  [["run"], "bad-arguments"],
  [["rnu"], "bad-arguments"],
  [["show", "../../halt"], "bad-arguments"],
  [["--server", "localhost:80", "list"], "bad-arguments"],
])("%j fails with one JSON document", async (args, type) => {
  const here = project({ "study.json": switchStudy(), "utf16.yaml": Buffer.from("\uFEFFname: x", "utf16le") });
  const { code, json } = await here.agent(args);
  expect([code, json.outcome, json.error.type, textOf(here, "undone")]).toEqual([1, "error", type, null]);
});

test("a refusal replaces an old green report", async () => {
  const here = project({ "study.yaml": "name: x\nfalts: []", "junit.xml": "green" });
  const { stderr } = await here.run(["run", "study.yaml", "--report", "junit.xml"]);
  expect(stderr).toContain('study.yaml:2:1: falts: unknown key. Did you mean "faults"?');
  expect(textOf(here, "junit.xml")).toContain("<error");
});
