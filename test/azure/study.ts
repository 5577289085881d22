import { test as base, expect } from "vitest";
import { project } from "../support/cli.ts";
import { until } from "../support/wait.ts";
import { fakeAzure } from "./fake/azure.ts";
import { SUBSCRIPTION } from "./fake/estate.ts";

export const studyFile = ({ azure = {}, ...rest } = {}) => ({
  name: "payments-zone-down",
  azure: {
    subscription: SUBSCRIPTION,
    resource_group: "rg-prod",
    workspace: "ws-payments",
    scenario: "VmDown-1.0",
    action: "shutdown",
    parameters: { duration: "PT1S" },
    filters: { zones: [1] },
    ...azure,
  },
  signals: { successRate: "metrics:Availability@orders", vmUp: "metrics:VmAvailabilityMetric" },
  steady_state: ["successRate >= 99.5"],
  stop_when: ["successRate < 90"],
  mechanism: { description: "Zone 1's machines stop.", probe: "vmUp < 1" },
  windows: { baseline: "2s", inject: "60s", recovery: "1s", ingestion: "2s" },
  interval: "200ms",
  exposure: { events_per_second: 20, eligible_fraction: 0.25 },
  ...rest,
});

/** A fault that lasts until something ends it. */
export const LONG = {
  azure: { parameters: { duration: "PT10M" } },
  windows: { baseline: "2s", inject: "11m", recovery: "1s" },
};

export const phraseIn = ({ json }) => /--consent "([^"]+)"/.exec(json.error.message)[1];

/** A fake Azure, and a project whose CLI can reach nothing else. The test fails if Azure would have refused a request. */
async function setUp(onTestFinished, file = {}, estate = {}) {
  const azure = await fakeAzure(estate);
  onTestFinished(() => {
    azure.close();
    expect(azure.violations).toEqual([]);
  });
  const cli = project({ "study.json": studyFile(file) }, azure.env, onTestFinished);
  const scope = (...args) => cli.agent(["scope", "study.json", ...args]);
  const scoped = async (...args) => {
    const { code, json } = await scope(...args);
    expect(code, json.error?.message).toBe(0);
    return json;
  };
  const start = (study, ...args) =>
    cli.start(["run", study.study_id, "--consent", study.consent_phrase, ...args, "--output", "agent"]);
  return {
    azure,
    estate: azure.estate,
    cli,
    scope,
    scoped,
    start,
    /** Scopes, consents and runs. */
    run: async () => start(await scoped()).done,
    /** Resolves once the fault is on and watched. */
    async midFault() {
      const running = start(await scoped());
      await until(() => azure.sent(/^GET .*\/runs\/[^/]+$/).length > 0);
      return running;
    },
  };
}

/** These tests mostly wait for their windows, so they run side by side, each with an Azure of its own. */
export const test = base.extend({
  setUp: ({ onTestFinished }, use) => use((file, estate) => setUp(onTestFinished, file, estate)),
});

export function expectNothingLeft({ runs, configurations, assignments }) {
  expect(runs.filter(({ endsAt }) => endsAt > Date.now())).toEqual([]);
  expect([...configurations.keys(), ...assignments.keys()]).toEqual([]);
}

export const codes = (notes) => notes.map(({ code }) => code);
