import { spawnSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { starved } from "../service/study.ts";
import { project, ROOT } from "../support/cli.ts";
import { findProgram, has } from "../support/programs.ts";
import { shellIn } from "../support/shell.ts";

const EXAMPLE = join(ROOT, "examples/ci");
const WORKFLOW = join(EXAMPLE, "shakedown.yml");

test.runIf(has("actionlint"))("actionlint finds nothing in the workflow", () => {
  expect(spawnSync(findProgram("actionlint"), [WORKFLOW], { encoding: "utf8" })).toMatchObject({
    status: 0,
    stdout: "",
  });
});

test("the workflow's own steps catch a change that survives less delay", { timeout: 400_000 }, async () => {
  const place = project();
  const { dir, write } = place;
  for (const side of ["base", "change"]) cpSync(EXAMPLE, join(dir, side), { recursive: true });
  write("change/catalog.mjs", readFileSync(join(EXAMPLE, "catalog.mjs"), "utf8").replace("QUERIES = 1", "QUERIES = 3"));

  const workflow = parse(readFileSync(WORKFLOW, "utf8"));
  const env = { ...workflow.env, GITHUB_BASE_REF: "main", GITHUB_STEP_SUMMARY: join(dir, "summary.md") };
  const shell = shellIn(place, env);
  const step = (name) => shell(workflow.jobs.compare.steps.find((each) => each.name === name).run);

  const reportOf = (side) => JSON.parse(readFileSync(join(dir, `results/${side}.report.json`), "utf8"));
  for (let attempt = 1; attempt <= 3; attempt++) {
    expect(await step("Run the study on both")).toMatchObject({ code: 0 });
    if (["base", "change"].map(reportOf).every((report) => report.conclusive || !starved(report))) break;
  }
  const { code } = await step("Compare");
  const summary = readFileSync(env.GITHUB_STEP_SUMMARY, "utf8");
  expect(summary).toMatch(/this change survives [\d.]+ ms of database delay; main survives [\d.]+ ms/);
  expect(code).toBe(1);
  expect(await step("Require a pass")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^passed: .*it held at the required 50 ms/),
  });

  write("results/change.report.json", { outcome: "undecided", verdict: "It was too close to call.", exit_code: 2 });
  expect(await step("Require a pass")).toMatchObject({ code: 2, stdout: "undecided: It was too close to call.\n" });
});
