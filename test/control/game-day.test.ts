import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { has } from "../support/programs.ts";
import { commit, team } from "../support/team.ts";

const STUDY = `
title: orders-survive-a-lost-cache
description: Orders are still served when the cache is wiped.
steady-state-hypothesis:
  title: Orders are served
  probes:
    - { type: probe, name: serve, tolerance: 0, provider: { type: process, path: sh, arguments: [chaos/serve.sh] } }
method:
  - { type: action, name: wipe, provider: { type: process, path: rm, arguments: [chaos/cache.txt] }, pauses: { after: 1 } }
`;
const FILES = {
  "chaos/study.yaml": STUDY,
  "chaos/cache.txt": "warm",
  "chaos/serve.sh": "cat chaos/cache.txt || echo cold",
};
const FRAGILE = "cat chaos/cache.txt";
const SANDBOX = has("bwrap") ? [] : ["--sandbox", "none"];

test("one person scopes, another approves, a runner runs the pinned commit, and an agent reads the report", async () => {
  const t = await team(FILES);
  const pinned = commit(t.dir);
  const { json: study } = await t.agent(["scope", "chaos/study.yaml"], t.env("author"));
  const { study_id, consent_phrase } = study;
  expect(study.plan.source).toMatchObject({ type: "git", commit: pinned, folder: "chaos" });
  t.write("chaos/serve.sh", FRAGILE);
  commit(t.dir);

  expect((await t.agent(["run", study_id], t.env("author"))).code).toBe(11);
  expect((await t.agent(["approve", study_id, "--consent", consent_phrase], t.env("author"))).code).not.toBe(0);
  expect((await t.as.approver.post(`/v1/studies/${study_id}/consents`, { phrase: consent_phrase })).status).toBe(201);

  const { run_id } = (await t.agent(["run", study_id, "--detach"], t.env("author"))).json;
  const headers = { authorization: `Bearer ${t.as.viewer.token}`, accept: "text/event-stream" };
  const stream = await fetch(`${t.url}/v1/runs/${run_id}/events`, { headers });
  await t.runner([...SANDBOX, "--allow-repo", t.dir]);
  expect(await stream.text()).toMatch(/^id: 1\ndata: .*"run.started"/m);
  await t.report({ run_id });

  const { code, json: report } = await t.agent(["report", study_id], t.env("viewer"));
  expect([code, report.run_id, report.outcome, report.conclusive]).toEqual([0, run_id, "passed", true]);
  t.write("../bundle.json", (await t.run(["export", run_id], t.env("viewer"))).stdout);
  expect((await t.agent(["verify", "../bundle.json"])).code).toBe(0);
  expect((await t.agent(["run", study_id], t.env("author"))).code).toBe(11);

  const { items } = (await t.agent(["audit"], t.env("viewer"))).json;
  expect(
    items
      .slice(0, 5)
      .map(({ person, action }) => `${person} ${action}`)
      .reverse(),
  ).toEqual([
    "author study.created",
    "approver consent.given",
    "author run.queued",
    "runner run.started",
    "runner run.finished",
  ]);
});

test("a standing consent lets CI run each commit of its branch, and of no other", async () => {
  const t = await team(FILES);
  commit(t.dir);
  await t.runner(SANDBOX);
  const { study_id, consent_phrase } = (await t.agent(["scope", "chaos/study.yaml"], t.env("author"))).json;
  await t.agent(["approve", study_id, "--consent", consent_phrase, "--branch", "main"], t.env("approver"));
  const ci = () => t.agent(["run", "chaos/study.yaml"], t.env("author"));

  t.write("chaos/serve.sh", FRAGILE);
  commit(t.dir);
  expect((await ci()).json).toMatchObject({ outcome: "deviated", exit_code: 1 });
  execFileSync("git", ["checkout", "--quiet", "-b", "unreviewed"], { cwd: t.dir });
  commit(t.dir);
  expect((await ci()).json).toMatchObject({ outcome: "error", exit_code: 11 });

  const admin = async (...args) => (await t.agent(args, t.env("admin"))).json;
  const { schedule_id } = await admin("schedule", "create", study_id, "--cron", "0 9 1 1 *");
  expect((await t.run(["schedule", "list"], t.env("viewer"))).stdout).toContain(schedule_id);
  expect(await admin("schedule", "delete", schedule_id)).toEqual({ deleted: schedule_id });
  expect((await admin("revoke", study_id)).items).toMatchObject([{ type: "standing", status: "revoked" }]);
});
