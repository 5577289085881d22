import { expect, test } from "vitest";
import { openStudy, scope } from "../../scope.ts";
import { experiment } from "./kind.ts";

const source = { type: "local", digest: null, folder: "" };
const scoped = async (file, more = {}) =>
  scope(await openStudy(typeof file === "string" ? file : JSON.stringify(file)), { source, ...more });
const step = { type: "action", name: "call", provider: { type: "http", url: "http://127.0.0.1/" } };
const file = { title: "T", description: "D", configuration: { a: 1, b: 2 }, method: [step] };
const safeguards = (...probes) => ({
  name: "c",
  provider: { type: "python", module: "chaosaddons.controls.safeguards", arguments: { probes } },
});
const judging = (tolerance) => ({ "steady-state-hypothesis": { title: "H", probes: [{ ...step, tolerance }] } });

test("one experiment, written another way, has one plan", async () => {
  const written = `\uFEFF# As an editor saved it\r
method:\r
  - provider: { url: "http://127.0.0.1/", method: get, verify_tls: yes, max_retries: 0, headers: {}, type: http }\r
    background: no\r
    pauses: { after: 0 }\r
    name: call\r
    type: action\r
configuration: { b: 0, a: 1, b: 2 }\r
rollbacks:\r
runtime: { rollbacks: { strategy: default } }\r
description: D\r
title: T\r
`;
  const { plan_hash } = await scoped(file);
  expect((await scoped(written)).plan_hash).toBe(plan_hash);
  for (const more of [
    { vars: { a: "2" } },
    { options: { dry: "pause" } },
    { options: { rollback_strategy: "never" } },
  ]) {
    expect((await scoped(file, more)).plan_hash).not.toBe(plan_hash);
  }
});

test("an order that changes what runs changes the plan", async () => {
  const dynamic = { ...step, type: "probe" };
  const hashes = async (key, a, b) =>
    Promise.all(
      [
        { a, b },
        { b, a },
      ].map(async (map) => (await scoped({ ...file, [key]: map })).plan_hash),
    );
  expect(new Set(await hashes("configuration", dynamic, dynamic)).size).toBe(2);
  expect(new Set(await hashes("secrets", { k: "1" }, { k: "2" })).size).toBe(2);
  expect(new Set(await hashes("secrets", { k: "1" }, { l: "2" })).size).toBe(1);
});

test("YAML is read as Python reads it", async () => {
  const { plan } = await scoped(
    "title: T\ndescription: D\nmethod: []\nconfiguration: { y: n, dot: ., zip: 089, on: off, octal: 010, e: e5, id: 1234567890123456789, sha: 12e4567, v: 1.0, f: 1.5e+3 }",
  );
  expect(plan.spec.experiment.configuration).toEqual({
    y: "n",
    dot: ".",
    zip: "089",
    true: false,
    octal: 8,
    e: "e5",
    id: { $number: "1234567890123456789" },
    sha: "12e4567",
    v: { $number: "1.0" },
    f: { $number: "1500.0" },
  });
});

test.each([
  [{ title: "" }, "InvalidExperiment", "title: it cannot be empty"],
  [{ method: [{ ...step, name: undefined }] }, "InvalidActivity", "method[0].name: this key is required"],
  [{ method: [{ ...step, provider: { type: "proces" } }] }, "InvalidActivity", 'Did you mean "process"'],
  [{ method: [{ ...step, pauses: { after: "5s" } }] }, "InvalidActivity", "a number of seconds"],
  [{ rollbacks: [{ ref: "cal" }] }, "InvalidActivity", 'Did you mean "call"'],
  [judging(undefined), "InvalidActivity", "tolerance: this key is required"],
  [judging(0.5), "InvalidActivity", "type: range"],
  [judging({ type: "regex", pattern: "(" }), "InvalidActivity", "missing )"],
  [judging({ type: "jsonpath", path: "$[?(@.a == 1)]" }), "InvalidActivity", 'Write "="'],
  [{ controls: [{ name: "c" }] }, "InvalidControl", "provider: this key is required"],
  [{ controls: [safeguards()] }, "InvalidControl", "probes"],
  [{ method: undefined }, "InvalidExperiment", "method: this key is required"],
  [{ controls: [safeguards({ type: "probe", ref: "call", tolerance: 200 })] }, "InvalidControl", "cannot refer"],
  [{ secrets: { a: { b: { type: "env", key: "SHAKEDOWN_TOKEN" } } } }, "reserved-secret", "SHAKEDOWN_TOKEN"],
])("%j is refused", async (parts, type, message) => {
  await expect(scoped({ ...file, ...parts })).rejects.toMatchObject({
    failure: { type, message: expect.stringContaining(message) },
  });
});

test("the plan in words shows every command and no secret, and a run with no events can be judged", async () => {
  const { plan, description } = await scoped({
    ...file,
    configuration: { vault_token: "hidden" },
    secrets: { a: { b: ["hidden"] } },
  });
  expect(JSON.stringify(plan)).not.toContain("hidden");
  expect(description.steps).toEqual(['Set vault_token to "***"', 'Method "call": GET http://127.0.0.1/']);
  expect(experiment.judge(plan.spec, [])).toMatchObject({ exposed: false, sections: { journal: null } });
});

test("one item stands for a list of one", async () => {
  const listed = await scoped({ ...file, tags: ["net"], rollbacks: [step] });
  expect((await scoped({ ...file, tags: "net", method: step, rollbacks: step })).plan_hash).toBe(listed.plan_hash);
});

test("a misspelt section is named, and other unknown keys are not", async () => {
  const { limitations } = await scoped({ ...file, rollback: [step], version: "1.0.0", contributions: {} });
  expect(limitations.filter(({ code }) => code === "key-ignored")).toEqual([
    { code: "key-ignored", message: 'The key "rollback" has no effect. Did you mean "rollbacks"?' },
  ]);
});

test("a title's accents and spaces give one hash, however they were saved", async () => {
  const hash = async (title) => {
    const file = await openStudy(JSON.stringify({ title, description: title, method: [] }));
    return scope(file, { source: { type: "none" } }).plan_hash;
  };
  expect(await hash("Cafe\u0301\u00A0down")).toBe(await hash("Caf\u00E9 down"));
});
