import fc from "fast-check";
import { expect, test } from "vitest";
import { AzureFile, azure } from "./kind.ts";
import { buildSpec } from "./spec.ts";

const VM = "/subscriptions/s/resourcegroups/g/providers/microsoft.compute/virtualmachines/vm";
const MINUTE = 60_000;
const PERIODS = { baseline: [0, 3], inject: [3, 6], allowance: [6, 8], recovery: [8, 10] };
const leg = (name) => ({
  name,
  state: "run",
  fault: name,
  parameters: {},
  duration_ms: 3 * MINUTE,
  targets: [{ id: VM, locations: [], zones: [] }],
});

function specOf({ legs = [leg("stop")], probe = "up < 1", ...changes } = {}) {
  const file = AzureFile.parse({
    name: "study",
    azure: {
      subscription: "00000000-0000-0000-0000-000000000000",
      resource_group: "g",
      workspace: "w",
      scenario: "s",
      action: "stop",
    },
    signals: { ok: "metrics:Ok", up: "metrics:Up" },
    steady_state: "ok >= 99",
    stop_when: "ok < 50",
    mechanism: { description: "It stops.", probe },
    ...changes,
  });
  const action = { name: "stop", action_type: "Continuous", applies_to: [] };
  const found = {
    workspace: { name: "w", scopes: [] },
    scenario: { name: "s" },
    action,
    resources: [VM],
    preflight: { legs },
  };
  return buildSpec(file, { adapter: "identity", phrases: [] }, found);
}

/** Each signal is ten minutes of values: null is an empty point, undefined a missing one, and text a failed query. */
function history({
  ok = Array(10).fill(100),
  up = [1, 1, 1, 0, 0, 0, 1, 1, 1, 1],
  status = "Succeeded",
  touched = [VM],
  unit = null,
  more = [],
  key = "stop",
} = {}) {
  const readings = Object.entries(PERIODS).flatMap(([window, [from, to]]) =>
    Object.entries({ ok, up }).map(([signal, values]) => {
      const own = values.slice(from, to);
      const error = own.find((value) => typeof value === "string") ?? null;
      const points = error
        ? []
        : own.flatMap((value, at) => (value === undefined ? [] : [[(from + at) * MINUTE, value]]));
      return [
        "azure.reading",
        { window, signal, from: from * MINUTE, to: to * MINUTE, points, step_ms: MINUTE, clipped: false, unit, error },
      ];
    }),
  );
  const legs = [{ name: key, state: status, started_at: 1, ended_at: 2, resources: touched }, ...more];
  return [
    ...readings.slice(0, 2),
    ["azure.executing", {}],
    ["azure.status", { status, final: true, legs, errors: [] }],
    ["azure.lifted", { from: 3 * MINUTE, to: 6 * MINUTE, cancelled: false }],
    ...readings.slice(2),
  ].map(([type, data], at) => ({ seq: at + 1, at: 3 * MINUTE, type, data }));
}

const okWith = (changes) => Object.assign(Array(10).fill(100), changes);
const judge = (run, study) => azure.judge(specOf(study), history(run));
const WEAK = { exposure: { events_per_second: 0.004 }, accept_weak_exposure: true };

test.each([
  ["it held under a proven fault", "passed", {}],
  ["the baseline's newest point is late", "passed", { ok: okWith({ 2: null }) }],
  ["one point in the middle is low", "deviated", { ok: okWith({ 4: 98 }) }],
  ["it fails only once the fault is lifted", "deviated", { ok: okWith({ 9: 98 }) }],
  ["a point is empty", "undecided", { ok: okWith({ 4: null }) }],
  ["a point is left out", "undecided", { ok: okWith({ 5: undefined }) }],
  ["the query failed", "probe-error", { ok: okWith({ 4: "403" }) }],
  ["the probe only drifted", "not-exercised", { up: [1.5, 1.5, 1.5, 1.1, 1.1, 1.1, 1, 1, 1, 1] }],
  ["the probe was true before", "baseline-not-met", { up: Array(10).fill(0) }],
  ["nothing was touched", "not-exercised", { touched: [] }],
  ["one of two legs did nothing", "not-exercised", {}, { legs: [leg("stop"), leg("other")] }],
  [
    "one entry of the summary would have to stand for two legs",
    "not-exercised",
    {},
    {
      legs: [
        { ...leg("a"), fault: "stop" },
        { ...leg("b"), fault: "stop" },
      ],
    },
  ],
  [
    "a leg was cancelled before its turn",
    "not-exercised",
    { more: [{ name: "other", state: "Canceled", started_at: null, ended_at: null, resources: [VM] }] },
    { legs: [leg("stop"), leg("other")] },
  ],
  ["the summary spells the fault another way", "passed", { key: "urn:Machine_Stop/1.0" }],
  ["a part of a target was touched", "passed", { touched: [`${VM}/disks/0`] }],
  ["something else was touched", "deviated", { touched: [VM, `${VM}2`] }],
  ["the run failed", "undecided", { status: "Failed" }],
  ["somebody else cancelled the run", "undecided", { status: "Canceled" }],
  ["a weak forecast was accepted", "not-exercised", {}, WEAK],
  [
    "a weak forecast is overruled by a count",
    "passed",
    {},
    { ...WEAK, exposure: { ...WEAK.exposure, observed: "ok" } },
  ],
  ["the count is zero", "not-exercised", {}, { exposure: { observed: "up" } }],
  [
    "a signal went silent and came back",
    "passed",
    { up: [1, null, null, null, null, null, 1, 1, 1, 1] },
    { probe: "up disappears" },
  ],
  [
    "a silence is a failed query",
    "not-exercised",
    { up: [1, 1, 1, "500", 1, 1, 1, 1, 1, 1] },
    { probe: "up disappears" },
  ],
  ["a silence never ends", "not-exercised", { up: [1, 1, 1] }, { probe: "up disappears" }],
  [
    "a metric in seconds meets a threshold in milliseconds",
    "baseline-not-met",
    { unit: "Seconds" },
    { steady_state: "ok <= 250ms" },
  ],
  ["a count meets a threshold in milliseconds", "probe-error", { unit: "Count" }, { steady_state: "ok <= 250ms" }],
])("when %s, the outcome is %s", (_, outcome, run, study = {}) => {
  expect(judge(run, study).outcome).toBe(outcome);
});

test.each([
  [100, "medium", "Degraded but recovered"],
  [null, "high", "Steady state breached"],
  [90, "critical", "Steady state breached"],
])("a breach whose recovery reads %s is %s", (after, severity, verdict) => {
  const { sections } = judge({ ok: okWith({ 4: 90, 8: after, 9: after }) });
  expect([sections.findings[0].severity, sections.study_verdict]).toEqual([severity, verdict]);
});

test("a dip in the allowance is not judged, and is not hidden", () => {
  expect(judge({ ok: okWith({ 6: 90 }) })).toMatchObject({
    outcome: "passed",
    warnings: [{ code: "dip-after-fault" }],
  });
});

test("a leg that reached only some of its targets says so", () => {
  const targets = [VM, `${VM}2`].map((id) => ({ id, locations: [], zones: [] }));
  expect(judge({}, { legs: [{ ...leg("stop"), targets }] }).warnings).toEqual([
    { code: "targets-missed", message: expect.stringContaining("stop, 1 of 2") },
  ]);
});

test("a point that is longer than the fault is L4", () => {
  const events = history();
  for (const { data } of events) if (data.window === "inject") data.step_ms = 5 * MINUTE;
  expect(azure.judge(specOf(), events).limitations).toContainEqual({
    code: "L4",
    message: expect.stringContaining("5 min"),
  });
});

test("a gap reads as not measured, and never as zero", () => {
  const { sections, limitations } = judge({ ok: okWith({ 3: null, 4: null, 5: null }), status: "Canceled" });
  expect(sections.windows.inject.signals.ok).toMatchObject({ count: 0, gaps: 3, min: null, mean: null });
  expect(JSON.stringify(azure.present(sections))).toContain('["ok","inject","0","3","not measured"');
  expect(limitations.map(({ code }) => code)).toEqual(["L2", "L8"]);
});

test("a pass needs every judged point, and no unfinished history passes", () => {
  const value = fc.oneof({ weight: 12, arbitrary: fc.constant(100) }, fc.constantFrom(98, null, undefined));
  const passesOnlyIfWhole = (values) => {
    const ok = [100, 100, 100, ...values];
    expect(judge({ ok }).outcome === "passed").toBe([3, 4, 5, 8, 9].every((at) => ok[at] === 100));
  };
  fc.assert(fc.property(fc.array(value, { minLength: 7, maxLength: 7 }), passesOnlyIfWhole), { seed: 7 });
  for (let length = 0; length < history().length - 1; length++) {
    const { outcome, sections } = azure.judge(specOf(), history().slice(0, length));
    expect([outcome === "passed", azure.present(sections).length > 0]).toEqual([false, true]);
  }
});
