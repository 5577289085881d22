import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { openStudy, scope } from "../../scope.ts";
import { clockDuration, isoDuration } from "./duration.ts";
import { exposureModel, faultDuration } from "./exposure.ts";
import { actionProblems, scenarioParameters, scenarioProblems } from "./parameters.ts";
import { faultKey, typeOf } from "./resource-id.ts";
import { yields } from "./signal.ts";
import { standing } from "./targeting.ts";

const TEXT = readFileSync(new URL("../../../../examples/azure/zone-down.yaml", import.meta.url), "utf8");
const FILE = parse(TEXT);
const scoped = async (text, extra = {}) => scope(await openStudy(text), { source: { type: "none" }, ...extra });
const changed = ({ azure = {}, ...rest }) => stringify({ ...FILE, ...rest, azure: { ...FILE.azure, ...azure } });

describe("the file", () => {
  test("hashes the same however it is written", async () => {
    const other = changed({
      azure: {
        cloud: "public",
        resource_group: "RG-Prod",
        parameters: { duration: "300 s" },
        filters: { zones: ["1"], locations: ["East US 2"] },
        exclusions: { types: [] },
      },
      signals: {
        vmUp: { metric: "VmAvailabilityMetric", resource: "VM-payments-1", aggregation: "minimum" },
        successRate: `${FILE.signals.successRate}|Average`,
      },
      steady_state: "successRate ≥ 99.5%",
      windows: { baseline: "PT10M", ingestion: "5m" },
      hypothesis: FILE.hypothesis.replace(" ", "\u00a0"),
      interval: "20s",
      exposure: { eligible_fraction: "25%", events_per_second: 2 },
    });
    expect((await scoped(`\uFEFF${other.replaceAll("\n", "\r\n")}`)).plan_hash).toBe((await scoped(TEXT)).plan_hash);
  });

  test("sends filters and exclusions in Azure's shape", async () => {
    const { plan } = await scoped(
      changed({ azure: { filters: { physical_zones: "westus2-az1" }, exclusions: { tags: { tier: "db" } } } }),
    );
    expect(plan.spec.configuration.properties).toEqual({
      scenarioId: expect.stringMatching(/workspaces\/ws-payments\/scenarios\/ComputeZoneDown-1.1$/),
      parameters: [{ key: "duration", value: "PT5M" }],
      filters: { physicalZones: ["westus2-az1"] },
      exclusions: { tags: [{ key: "tier", value: "db" }] },
    });
  });

  test.each([
    [1, /empty filter is ambiguous/, { azure: { filters: { zones: [] } } }],
    [1, /not both/, { azure: { filters: { zones: 1, physical_zones: "westus2-az1" } } }],
    [1, /an Azure name/, { azure: { workspace: "ws/../other" } }],
    [1, /name or its whole id/, { signals: { ...FILE.signals, vmUp: "metrics:Up@/subscriptions/x/../y" } }],
    [1, /expected "metrics:/, { signals: { ...FILE.signals, vmUp: "Availability" } }],
    [1, /Did you mean "Average"/, { signals: { ...FILE.signals, vmUp: "metrics:Up|Avrage" } }],
    [1, /duration with a unit/, { windows: { inject: 10 } }],
    [10, /cannot be false/, { steady_state: "successRate >= 0" }],
    [10, /Add `mechanism`/, { mechanism: undefined }],
    [10, /must be a duration/, { azure: { parameters: { duration: 5 } } }],
    [10, /accept_fault_duration: 900s/, { azure: { parameters: { duration: "15m" } } }],
    [
      10,
      /must name a column/,
      { signals: { ...FILE.signals, vmUp: `logs:${FILE.azure.subscription}#T | summarize count()` } },
    ],
    [14, /can never trip/, { stop_when: "successRate < 0" }],
    [
      21,
      /0.6 events .* 45.1% chance/,
      { exposure: { events_per_second: 0.004, eligible_fraction: 0.5, vulnerable_window: "5m" } },
    ],
  ])("is refused with %i: %s", async (exitCode, message, change) => {
    await expect(scoped(changed(change))).rejects.toMatchObject({ exitCode, message: expect.stringMatching(message) });
  });

  test("with no traffic is L5, and its accepted exposure is no tick", async () => {
    const { gates, limitations } = await scoped(
      changed({ exposure: { events_per_second: 0 }, accept_weak_exposure: true }),
    );
    expect(limitations.map(({ code }) => code)).toContain("L5");
    expect(gates.find(({ name }) => name === "exercise-sufficient")).toMatchObject({ passed: true, unverified: true });
    expect((await scoped(TEXT)).limitations.map(({ code }) => code)).not.toContain("L5");
  });

  test("takes no discovery that was made for another file", async () => {
    await expect(scoped(TEXT, { discovery: { target_hash: "0" } })).rejects.toMatchObject({ exitCode: 14 });
  });
});

test("durations agree in both of Azure's spellings", () => {
  const two = (part) => String(part).padStart(2, "0");
  const agree = (h, m, s) => {
    const ms = ((h * 60 + m) * 60 + s) * 1e3;
    expect([isoDuration(`PT${h}H${m}M${s}S`), clockDuration(`${two(h)}:${two(m)}:${two(s)}`)]).toEqual([ms, ms]);
  };
  fc.assert(fc.property(fc.nat(23), fc.nat(59), fc.nat(59), agree), { seed: 1 });
  expect(["P", "PT", "P1M", "P1Y", "300", "P1DT"].map(isoDuration)).toEqual(Array(6).fill(null));
});

test("exposure counts the shorter of the fault and the window, and is never guessed", () => {
  const model = (exposure, type, ms) => exposureModel({ exposure, windows: { inject: 600_000 } }, type, ms);
  expect(model({ events_per_second: 2, eligible_fraction: 0.25 }, "Continuous", 300_000).expected_events).toBe(150);
  expect(model({ events_per_second: 0.002, eligible_fraction: 0.5 }, "Cancelable", 900_000)).toMatchObject({
    expected_events: 0.6,
    weak: true,
  });
  expect(model({ events_per_second: 2 }, "Discrete", 300_000)).toMatchObject({ expected_events: null, weak: false });
  expect(model({ events_per_second: 0.001 }, "Discrete", null)).toMatchObject({ expected_events: 0.6, weak: true });
  expect(model({}, "Continuous", 300_000).expected_events).toBeNull();
});

test("a fault's length is Azure's own, else the parameter's, else its default", () => {
  const declared = [{ name: "duration", default: "PT15M" }];
  expect(faultDuration([{ state: "run", fault: "f", duration_ms: 7 }], { duration: "PT5M" }, declared).ms).toBe(7);
  expect(faultDuration([], {}, declared)).toEqual({ source: "scenario-default", ms: 900_000 });
  expect(faultDuration([], {}, null)).toEqual({ source: "unknown", ms: null });
});

test("scenario and action parameters are each checked against their own schema", () => {
  const declared = [
    { name: "targetIds", type: "array", default: null, required: true },
    { name: "level", type: "number", default: null, required: false },
  ];
  expect(scenarioParameters({ targetids: "a", level: 3 }, declared)).toEqual({ targetIds: '["a"]', level: "3" });
  expect(scenarioProblems({ level: "high" }, declared)).toEqual([
    '"level" must be of type number, not high.',
    'The scenario needs "targetIds".',
  ]);
  const schema = { type: "object", properties: { pressure: { type: "integer", maximum: 99 } }, required: ["pressure"] };
  expect(actionProblems({}, schema, []).join()).toContain("pressure");
  expect(actionProblems({}, schema, ["Pressure"])).toEqual([]);
  expect(actionProblems({ pressure: 100 }, schema, [])).toHaveLength(1);
});

test("a resource whose zone is unknown stays in, unverified", () => {
  const radius = {
    filters: { zones: ["1"] },
    exclusions: { resources: ["/subscriptions/s/resourcegroups/db"], types: [], tags: [] },
  };
  const at = (group, zones) =>
    standing(radius, { id: `/subscriptions/s/resourcegroups/${group}/providers/a.b/c/d`, locations: [], zones });
  expect([at("app", []), at("app", ["1", "2"]), at("app", ["2"]), at("db", []), at("db2", [])]).toEqual([
    "unverified",
    "included",
    "excluded",
    "excluded",
    "unverified",
  ]);
});

test("ids, faults and queries are read in each of their spellings", () => {
  expect(typeOf("/subscriptions/s/resourceGroups/g/providers/Microsoft.Sql/servers/a/databases/b")).toBe(
    "microsoft.sql/servers/databases",
  );
  expect(faultKey("urn:csci:microsoft:compute:Shutdown/1.0.0")).toBe(faultKey("microsoft-compute-shutdown/1.0"));
  expect(
    ["T | summarize up = count()", "T | project other", "T | where x > 1"].map((query) => yields({ query }, "up")),
  ).toEqual([true, false, null]);
});
