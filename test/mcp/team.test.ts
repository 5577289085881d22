import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ROOT } from "../support/cli.ts";
import { has } from "../support/programs.ts";
import { team } from "../support/team.ts";
import { experiment, overHttp, overStdio, TOOLS } from "./client.ts";

const file = JSON.stringify(experiment());

test("/mcp needs a token, and each tool acts in that token's role", async () => {
  const { url, as, approved, queue, agent, env } = await team();
  await expect(overHttp(url, "not-a-token")).rejects.toMatchObject({ code: 401 });

  const viewer = await overHttp(url, as.viewer.token);
  expect((await viewer.client.listTools()).tools.map(({ name }) => name)).toEqual(TOOLS);
  expect(await viewer.call("validate", { file })).toMatchObject({ valid: true, kind: "experiment" });
  expect(await viewer.call("validate", { file: "a: [" })).toMatchObject({ valid: false, error: { line: 1 } });
  const study = await approved(file, { runs: 2 });
  const { run_id } = await queue(study);
  for (const [tool, args] of Object.entries({
    scope: { file },
    run: { study_id: study.study_id },
    cancel: { run_id },
  })) {
    expect(await viewer.call(tool, args)).toMatchObject({
      failed: true,
      error: { message: expect.stringContaining("viewer") },
    });
  }
  expect(await viewer.call("follow", { run_id, wait_seconds: 0.1 })).toMatchObject({ status: "queued" });

  const author = await overHttp(url, as.author.token);
  await author.call("cancel", { run_id });
  expect(await viewer.call("report", { study_id: study.study_id })).toMatchObject({ outcome: "interrupted" });

  const newer = (await queue(study)).run_id;
  expect(await viewer.call("report", { study_id: study.study_id })).toMatchObject({ run_id, newer_run_id: newer });
  const { code, json, stderr } = await agent(["report", study.study_id], env("viewer"));
  expect([code, json.run_id, stderr]).toEqual([0, run_id, expect.stringContaining(`${newer} is newer`)]);
});

test("not even an admin's token starts a study that nobody approved", async () => {
  const { url, as } = await team();
  const { call } = await overHttp(url, as.admin.token);
  const { study_id } = await call("scope", { file });
  expect(await call("run", { study_id })).toMatchObject({
    failed: true,
    exit_code: 11,
    next: expect.stringContaining("never approve"),
  });
  expect((await call("run", { study_id })).error.message).toMatch(/no consent\.$/);
  expect((await call("list", { what: "runs" })).runs).toEqual([]);
});

test("a gate's refusal keeps its code", async () => {
  const { url, as } = await team();
  const { call } = await overHttp(url, as.author.token);
  const azure = readFileSync(join(ROOT, "skills/shakedown-azure/assets/study.yaml"), "utf8");
  expect(await call("scope", { file: azure.replace(/^stop_when.*/m, "") })).toMatchObject({
    failed: true,
    exit_code: 14,
  });
});

describe.runIf(has("bwrap", "git"))("with a runner", () => {
  test.each(["http", "stdio"])("over %s, a study runs once a person has approved it", async (transport) => {
    const place = await team({ "study.json": file });
    const { as } = place;
    await place.runner();
    const stdio = transport === "stdio";
    const { call, finish } = await (stdio
      ? overStdio(place, place.env("author"))
      : overHttp(place.url, as.author.token));
    const { study_id, consent_phrase } = await call("scope", stdio ? { path: "study.json" } : { file });
    expect(await call("run", { study_id })).toMatchObject({ failed: true, exit_code: 11 });
    expect((await call("run", { path: "study.json" })).failed).toBe(true);

    await as.approver.post(`/v1/studies/${study_id}/consents`, { phrase: consent_phrase });
    expect(await finish(await call("run", { study_id }))).toMatchObject({
      outcome: "passed",
      conclusive: true,
      study_id,
    });
    expect(await call("run", { study_id })).toMatchObject({ failed: true, exit_code: 11 });
  });
});
