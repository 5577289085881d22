import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Validator } from "@cfworker/json-schema";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { KIND_NAMES } from "../../app/core/plan.ts";
import { launch, ROOT } from "../support/cli.ts";

const STUDIES = ["examples", "skills"].flatMap((folder) =>
  readdirSync(join(ROOT, folder), { recursive: true })
    .filter((file) => file.endsWith(".yaml") && !file.includes("node_modules"))
    .map((file) => join(folder, file)),
);
const load = (file) => parse(readFileSync(join(ROOT, file), "utf8"));
const service = load("examples/ci/study.yaml");
const agent = load("skills/shakedown-agent-study/assets/study.yaml");
const azure = load("skills/shakedown-azure/assets/study.yaml");
const experiment = load("skills/shakedown-experiment/assets/experiment.yaml");

const validatorOf = async (...args) => new Validator((await launch(["schema", ...args]).done).json, "7");
const any = await validatorOf();

test.each(STUDIES)("%s fits", (file) => expect(any.validate(load(file)).errors.at(0)).toBeUndefined());

test("the shorthands that validate takes are not underlined", () => {
  const short = [
    { ...service, steady_state: "p90 <= 500ms", faults: service.faults[0], runs_on: "linux" },
    { ...agent, faults: agent.faults[0], abort: { cost_usd_above: 1 } },
    { ...azure, stop_when: "successRate < 90", windows: { inject: "PT5M" } },
  ];
  for (const study of short) expect(any.validate(study).errors).toEqual([]);
});

test.each([
  { ...service, stedy_state: [] },
  { ...service, faults: [{ proxy: "database", type: "latncy" }] },
  { ...service, faults: { type: "latency", delay: "1s" } },
  { ...agent, repeat: 99 },
  { ...azure, azure: {} },
  { ...experiment, method: [{ type: "action" }] },
])("a mistake is caught, case %#", (study) => expect(any.validate(study).valid).toBe(false));

test("a kind's schema takes that kind alone", async () => {
  const studies = { service, experiment, agent, azure };
  for (const kind of KIND_NAMES) {
    const validator = await validatorOf(kind);
    expect(KIND_NAMES.filter((name) => validator.validate(studies[name]).valid)).toEqual([kind]);
  }
  expect((await launch(["schema", "servce"]).done).stderr).toContain('Did you mean "service"?');
});
