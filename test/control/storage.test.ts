import { cpSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { generateSQLiteDrizzleJson, generateSQLiteMigration } from "drizzle-kit/api";
import Database from "libsql";
import { expect, onTestFinished, test } from "vitest";
import { openLocal } from "../../app/entry/node.ts";
import { openFile } from "../../app/store/file.ts";
import migrations from "../../app/store/migrations.json" with { type: "json" };
import * as schema from "../../app/store/schema.ts";
import { project, ROOT } from "../support/cli.ts";
import { caller } from "../support/team.ts";
import { chain, FINISHED, gitSource, PASSING, STARTED, steps, studyFile } from "./wire.ts";

/** The control plane of a local CLI, with every role played by its user. */
async function local(p = project()) {
  const plane = await openLocal(p.home);
  const path = join(p.home, "shakedown.db");
  const { $client } = await openFile(`file:${path}`);
  onTestFinished(async () => void (await Promise.all([plane.close(), $client.close()])));
  const user = caller("http://localhost", null, (url, init) => plane.fetch(new Request(url, init)));
  const sql = async (text, ...args) => (await $client.execute({ sql: text, args })).rows;
  const step = steps({ as: { viewer: user, author: user, approver: user, runner: user }, sql });
  const take = (run) => step.claim(run, { run_id: run.run_id });
  async function finish(study, facts = PASSING) {
    const job = await take({ ...study, ...(await step.queue(study)).json });
    await step.start(job);
    await step.send(job, chain(job, facts));
    return job;
  }
  return { ...p, ...step, user, sql, path, $client, take, finish };
}

test.each([{}, { offThread: true }])("no write is lost after the database was kept busy (%j)", async (options) => {
  const { path } = await local();
  const { $client } = await openFile(`file:${path}`, options);
  onTestFinished(() => $client.close());
  const sql = (text) => $client.execute(text);
  await sql("create table notes (text)");
  const other = new Database(path);
  other.exec("begin immediate");
  const writes = [
    $client.batch(["insert into notes values ('batch')"]),
    $client.execute("insert into notes values ('single')"),
  ];
  // Long enough for the first attempt to fail.
  setTimeout(() => other.exec("commit"), 400);
  await Promise.all(writes);
  await sql("insert into notes values ('later')");
  expect(other.prepare("select text from notes").raw().all().flat()).toEqual(["batch", "single", "later"]);
  other.close();
});

test("eight runs at once on a new home lose no write", async () => {
  const names = [..."abcdefgh"];
  const p = project(Object.fromEntries(names.map((name) => [`${name}.json`, studyFile(name)])));
  const runs = await Promise.all(names.map((name) => p.agent(["run", `${name}.json`])));
  expect(runs.map(({ json }) => json.verdict)).toEqual(names.map(() => expect.stringContaining("held")));
  const { get } = await local(p);
  for (const { json } of runs) expect((await get(`/runs/${json.run_id}/bundle`)).report).toEqual(json);
  expect((await get("/audit")).items).toHaveLength(8 * 5);
});

test("a local run whose CLI died in the queue blocks nothing, and is closed", async () => {
  const l = await local();
  const abandoned = await l.queued();
  expect(await l.claim(abandoned)).toBeNull();
  expect((await l.get(`/runs/${(await l.finish(abandoned)).run_id}`)).outcome).toBe("passed");
  await l.expire(abandoned);
  expect(await l.get(`/runs/${abandoned.run_id}/report`)).toMatchObject({
    outcome: "aborted",
    cleanup: { status: "clean" },
  });
});

test("prune removes what is old, and keeps what is recent, approved, scheduled or still locked", async () => {
  const l = await local();
  const study = async (name, terms, source) => {
    const made = await l.scope(studyFile(name), { source });
    await l.approve(made, terms);
    return made;
  };
  await l.finish(await study("old", {}));
  const approved = await study("approved", { runs: 3 });
  await l.finish(approved);
  const latest = await l.finish(approved);
  await l.expire(await l.finish(await study("lost", {}), [STARTED]));
  const standing = await study("standing", { branch: "main" }, gitSource("a"));
  const scheduled = await study("scheduled", { branch: "main" });
  await l.sql("update consents set person = 'approver'");
  await l.user.post("/v1/schedules", { study_id: scheduled.study_id, cron: "0 9 1 1 *" });
  await l.get("/locks");
  await l.sql("update studies set created_at = 1");
  await l.sql("update runs set finished_at = 1");
  const recent = await l.finish(await l.scope(studyFile("standing"), { source: gitSource("b") }), [STARTED, FINISHED]);
  for (const { study_id } of [standing, scheduled]) await l.user.delete(`/v1/studies/${study_id}/consents`);
  const prune = async (...more) => (await l.agent(["prune", "--older-than", "30d", ...more])).json;

  expect(await prune("--dry-run")).toEqual({ runs: 2, studies: 1, dry_run: true });
  expect(await prune()).toEqual({ runs: 2, studies: 1, dry_run: false });
  const names = async (path) => (await l.get(path)).items.map(({ name }) => name).sort();
  expect(await names("/studies")).toEqual(["approved", "lost", "scheduled", "standing", "standing"]);
  expect(await names("/runs")).toEqual(["approved", "lost", "standing"]);
  expect((await l.get(`/studies/${approved.study_id}/report`)).run_id).toBe(latest.run_id);
  expect((await l.get(`/runs/${recent.run_id}/bundle`)).consents).toHaveLength(1);
  for (const table of ["events", "reports"]) {
    expect(await l.sql(`select run_id from ${table} where run_id not in (select id from runs)`)).toEqual([]);
  }
  expect((await l.get("/audit?action=run.queued")).items).toHaveLength(5);
});

test("a database and a bundle of the first format still open, and verify", async () => {
  const fixture = join(ROOT, "test/fixtures/first-format");
  const bundle = JSON.parse(readFileSync(join(fixture, "bundle.json"), "utf8"));
  const p = project({ "new.json": studyFile() });
  mkdirSync(p.home);
  cpSync(join(fixture, "shakedown.sqlite"), join(p.home, "shakedown.db"));
  expect(JSON.parse((await p.run(["export", bundle.run_id])).stdout)).toMatchObject(bundle);
  expect((await p.run(["report", bundle.study_id])).stdout).toContain("held");
  expect((await p.agent(["verify", join(fixture, "bundle.json")])).code).toBe(0);
  expect((await p.agent(["run", "new.json"])).code).toBe(0);
});

test.each(["service", "search", "agent", "azure"])(
  "a first-format %s bundle still verifies and compares",
  async (name) => {
    const [p, path] = [project(), join(ROOT, `test/fixtures/first-format/${name}.json`)];
    const { outcome, verdict } = JSON.parse(readFileSync(path, "utf8")).report;
    expect((await p.agent(["verify", path])).json).toMatchObject({ valid: true, outcome, verdict });
    expect((await p.agent(["compare", path, path])).json).toMatchObject({ comparable: true, regression: false });
  },
);

test("a database from a newer version is refused", async () => {
  const l = await local();
  await l.sql("insert into migrations values ('9999_later')");
  expect((await l.agent(["list"])).json.error.type).toBe("newer-database");
});

test("the embedded migrations are those in drizzle/, and lead to the schema", async () => {
  const read = (name) => readFileSync(join(ROOT, "drizzle", name), "utf8");
  const { entries } = JSON.parse(read("meta/_journal.json"));
  const statementsOf = (tag) =>
    read(`${tag}.sql`)
      .split("--> statement-breakpoint")
      .map((each) => each.trim());
  expect(migrations).toEqual(entries.map(({ tag }) => ({ name: tag, statements: statementsOf(tag) })));
  const last = JSON.parse(read(`meta/${entries.at(-1).tag.slice(0, 4)}_snapshot.json`));
  expect(await generateSQLiteMigration(last, await generateSQLiteDrizzleJson(schema))).toEqual([]);
});
