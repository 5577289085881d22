import { expect, test } from "vitest";
import { project } from "../support/cli.ts";
import { brokenStudy, switchStudy } from "./switch.ts";

async function exported(here, study, name) {
  here.write("study.json", study);
  const { run_id } = (await here.agent(["run", "study.json"])).json;
  const { stdout } = await here.run(["export", run_id]);
  here.write(name, stdout);
  return JSON.parse(stdout);
}

test("verify accepts a bundle however it was saved, and exits 12 on any change", async () => {
  const here = project();
  const bundle = await exported(here, brokenStudy(), "bundle.json");
  const verify = async (content) => {
    here.write("copy.json", content);
    const { code, json } = await here.agent(["verify", "copy.json"]);
    return [code, json.error?.type];
  };
  const { plan, events, report, consents } = bundle;
  expect(await verify(`\uFEFF${JSON.stringify(bundle, null, 2).replaceAll("\n", "\r\n")}`)).toEqual([0, undefined]);
  for (const [change, type] of [
    [{ plan: { ...plan, name: "other" } }, "plan-changed"],
    [{ consents: [{ ...consents[0], plan_hash: "0".repeat(64) }] }, "consent-changed"],
    [{ events: events.toSpliced(2, 1) }, "chain-broken"],
    [{ events: events.with(0, { ...events[0], data: { ...events[0].data, seed: -1 } }) }, "chain-broken"],
    [{ events: events.slice(0, -1) }, "report-changed"],
    [{ report: { ...report, outcome: "passed" } }, "report-changed"],
    [{ run_id: "run_other" }, "report-changed"],
    [{ events: undefined }, "not-a-bundle"],
  ]) {
    expect(await verify({ ...bundle, ...change })).toEqual([12, type]);
  }
  expect(await verify(JSON.stringify(bundle).slice(0, -9))).toEqual([12, "not-a-bundle"]);
});

test("compare exits 1 on a regression, 0 on a repair or no change, and 15 on unlike runs", async () => {
  const here = project();
  const main = await exported(here, switchStudy(), "main.json");
  await exported(here, brokenStudy(), "branch.json");
  await exported(here, switchStudy({ steady_state: ["up >= 0.5"] }), "unlike.json");
  await exported(here, switchStudy({ signals: { up: { command: "echo 0" } } }), "unmet.json");

  const worse = await here.agent(["compare", "main.json", "branch.json"]);
  expect([worse.code, worse.json.verdict]).toEqual([1, expect.stringMatching(/^Worse: branch breaks .*; main holds/)]);
  expect((await here.agent(["compare", "branch.json", main.run_id])).json).toMatchObject({
    exit_code: 0,
    verdict: expect.stringMatching(/^Better/),
  });
  expect((await here.agent(["compare", main.study_id, "main.json"])).json).toMatchObject({
    exit_code: 0,
    differences: [],
  });
  for (const [other, reason] of [
    ["unlike.json", "steady state"],
    ["unmet.json", "baseline-not-met"],
  ]) {
    const { code, json } = await here.agent(["compare", "main.json", other]);
    expect([code, json.reasons]).toEqual([15, [expect.stringContaining(reason)]]);
  }
});
