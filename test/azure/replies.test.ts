// Replies that Microsoft's API definition and its examples allow, beyond the fake's usual ones.
import { describe, expect } from "vitest";
import { has } from "../support/programs.ts";
import { GROUP, PRINCIPAL, VM_CONTRIBUTOR } from "./fake/estate.ts";
import { failure, NOT_FOUND, ok } from "./fake/router.ts";
import { codes, expectNothingLeft, phraseIn, test } from "./study.ts";

const RUN = /^GET .*\/runs\/[^/]+$/;

/** Changes the properties of each reply that has some. */
const amend = (azure, pattern, change) =>
  azure.intercept(pattern, (normally) => {
    const reply = structuredClone(normally());
    if (reply.body?.properties) change(reply.body.properties);
    return reply;
  });

describe.runIf(has("openssl")).concurrent("Azure's other replies", () => {
  test("a listing in the example's words, a summary by URN, and a 202 with no body", async ({ setUp }) => {
    const { azure, estate, run } = await setUp();
    const properties = { state: "Failed", startedAt: "2026-01-01T00:00:00Z", errors: { permission: [], resource: [] } };
    azure.intercept(/\/runs$/, () => ok({ value: [{ name: "earlier", properties }], nextLink: "" }));
    amend(azure, RUN, ({ scenarioRunSummary: [entry] }) => {
      entry.actionUrn = "urn:csci:provider:microsoft:VirtualMachine_Shutdown/1.0";
    });
    azure.intercept(/validations\/latest$/, (normally) => {
      const reply = normally();
      return reply.status === 202 ? { status: 202 } : reply;
    });
    estate.scenarios.push({ name: "Bare" });
    const { json } = await run();
    expect([json.outcome, codes(json.limitations).includes("L6")]).toEqual(["passed", false]);
  });

  test("a run with no summary, whose own plan is not the validated one", async ({ setUp }) => {
    const { azure, run } = await setUp();
    amend(azure, RUN, (properties) => {
      properties.scenarioRunSummary = undefined;
      properties.scenarioRunJson = properties.scenarioRunJson.replace('"abrupt":false', '"abrupt":true');
    });
    const { json } = await run();
    expect([json.outcome, codes(json.limitations)]).toEqual(["passed", expect.arrayContaining(["L9", "L13"])]);
  });

  test("operation links that the caller may not read", async ({ setUp }) => {
    const { azure, estate, scoped } = await setUp();
    azure.intercept(/\/operation\w+\//, (normally) => normally() && normally() && failure(403, "AuthorizationFailed"));
    await scoped();
    expectNothingLeft(estate);
  });

  test("only what the published API has: no latest record, and a validation at its Location", async ({ setUp }) => {
    const { azure, estate, scoped } = await setUp();
    const link = (name) => `${azure.arm}/${name}`;
    azure.intercept(/\/latest$/, () => NOT_FOUND);
    azure.intercept(/\/validate$/, (normally) => ({
      ...normally(),
      headers: { location: link("result"), "azure-asyncoperation": link("status") },
    }));
    azure.intercept(/^GET \/status$/, () => ok({ status: "Succeeded" }));
    azure.intercept(/^GET \/result$/, () => ok({ properties: [...estate.configurations.values()][0].validation }));
    expect((await scoped("--refresh-workspace")).description.targets).toHaveLength(1);
  });

  test.for([
    ["where it was asked for", (scope) => scope, null, 0],
    ["at a wider scope", () => GROUP, expect.objectContaining({ type: "residue" }), 1],
  ])("a fix that only counts its roles, which land %s", async ([, landing, error, left], { setUp }) => {
    const { azure, estate, scope } = await setUp({}, { needsRole: true, planWithoutRole: false, roleDelay: 0 });
    amend(azure, /validations\/latest$/, ({ validationErrors }) => {
      for (const each of validationErrors?.permission ?? [])
        Object.assign(each, { recommendedRoles: [VM_CONTRIBUTOR], identity: { objectId: PRINCIPAL } });
    });
    amend(azure, /fixResourcePermissions\/latest$/, (fix) =>
      Object.assign(fix, { roleAssignments: [], summary: { totalRequired: 1, succeeded: fix.whatIfMode ? 0 : 1 } }),
    );
    azure.intercept(/^GET .*\/roleAssignments$/, () => {
      for (const { properties } of estate.assignments.values()) properties.scope = landing(properties.scope);
    });
    const paused = await scope();
    expect(paused.code).toBe(19);
    const { json } = await scope("--consent", phraseIn(paused));
    expect([json.error ?? null, estate.assignments.size]).toEqual([error, left]);
  });
});
