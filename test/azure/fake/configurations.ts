import * as z from "zod";
import { PRINCIPAL, VM_CONTRIBUTOR, WORKSPACE } from "./estate.ts";
import { failure, NOT_FOUND, ok } from "./router.ts";
import { assign, CHAOS, holds } from "./workspaces.ts";

export const SCENARIO = `${WORKSPACE}/scenarios/:scenario`;
export const CONFIGURATION = `${SCENARIO}/configurations/:name`;

const Texts = z.array(z.string()).optional();
const Pairs = z.array(z.strictObject({ key: z.string(), value: z.string() })).optional();
const Body = z.strictObject({
  properties: z.strictObject({
    scenarioId: z.string(),
    parameters: Pairs,
    filters: z.strictObject({ locations: Texts, zones: Texts, physicalZones: Texts }).optional(),
    exclusions: z.strictObject({ resources: Texts, types: Texts, tags: Pairs }).optional(),
  }),
});

/** The plan's steps, each with the resources that it resolves to. */
function resolve(estate, scenarioName, { parameters = [], filters = {}, exclusions = {} }) {
  const [, amount, unit] = /^PT([\d.]+)([MS])$/.exec(
    parameters.find(({ key }) => key === "duration")?.value ?? "PT15M",
  );
  const listed = (list, word) => list?.some((each) => each.toLowerCase() === word.toLowerCase());
  return estate.scenarios
    .find(({ name }) => name === scenarioName)
    .properties.actions.map(({ name, actionId }) => {
      const { properties: action } = estate.actions.find((each) => actionId.startsWith(`${each.name}/`));
      const targets = estate.resources.filter(
        ({ id, type, zones }) =>
          type === action.supportedTargetTypes[0].targetType &&
          (!filters.zones || zones.some((zone) => filters.zones.includes(zone))) &&
          !listed(exclusions.resources, id) &&
          !listed(exclusions.types, type),
      );
      return { name, urn: action.canonicalId, targets, ms: Number(amount) * (unit === "M" ? 6e4 : 1e3) };
    });
}

export function planJson(steps) {
  const resource = ({ id, zones }) => ({
    fullyQualifiedIdentifier: id,
    discoveredAt: new Date().toISOString(),
    tags: {},
    metadata: { locations: ["eastus2"], zones },
  });
  const actions = steps.map(({ name, urn, targets, ms }) => [
    name,
    {
      id: name,
      type: "Fault",
      skip: targets.length === 0,
      properties: {
        faultUrn: urn,
        faultParameters: { abrupt: false },
        targetResources: targets.length > 0 ? targets.map(resource) : "%%{resourceSelectors.none}%%",
      },
      startCondition: { delay: null, runsAfter: null },
      stopCondition: { duration: new Date(ms).toISOString().slice(11, 23), runsAfter: null },
    },
  ]);
  return JSON.stringify({ schemaVersion: "1.0", actions: Object.fromEntries(actions) });
}

export function configurationRoutes({ route, operation }, estate) {
  const existing = (handler) => (request) =>
    estate.configurations.has(request.name) ? handler(estate.configurations.get(request.name), request) : NOT_FOUND;
  const lacking = (steps) =>
    steps.flatMap(({ targets }) => targets).filter(({ id }) => estate.needsRole && !holds(estate, id, VM_CONTRIBUTOR));

  const create = ({ url, path, name, scenario, body: { properties }, refuse }) => {
    if (!path.startsWith(`${properties.scenarioId}/configurations/`))
      return refuse(400, "scenarioId is not the parent scenario");
    const stored = { name, scenario, properties: { ...properties, provisioningState: "Creating" } };
    estate.configurations.set(name, stored);
    const done = () => Object.assign(stored.properties, { provisioningState: "Succeeded" });
    return operation(url, "azure-asyncoperation", { status: 201, body: { name, properties: stored.properties }, done });
  };
  route("PUT", CONFIGURATION, CHAOS, create, Body);
  route(
    "GET",
    CONFIGURATION,
    CHAOS,
    existing(({ name, properties }) => ok({ name, properties })),
  );
  route("DELETE", CONFIGURATION, CHAOS, ({ url, name, refuse }) => {
    if (estate.runs.some((run) => run.configuration === name && run.endsAt > Date.now()))
      return refuse(409, "a configuration was deleted under its live run");
    return estate.configurations.has(name)
      ? operation(url, "location", { done: () => estate.configurations.delete(name) })
      : { status: 204 };
  });

  const validate = (stored, { url }) => {
    if (!estate.evaluated) return failure(400, "BadRequest", "The scenario is not evaluated yet.");
    stored.steps = resolve(estate, stored.scenario, stored.properties);
    const denied = lacking(stored.steps);
    const waiting = denied.length === 0 && stored.granted && stored.waited++ < estate.roleDelay;
    const permission = (waiting ? stored.steps[0].targets : denied).map(({ id, type }) => ({
      resourceId: id,
      missingPermissions: [`${type}/powerOff/action`],
    }));
    const empty = stored.steps.every(({ targets }) => targets.length === 0);
    stored.asked = 0;
    stored.validation = {
      status: empty ? "NoResolvedResources" : permission.length > 0 ? "RequiresAttention" : "Succeeded",
      executionPlanJson: permission.length === 0 || estate.planWithoutRole ? planJson(stored.steps) : undefined,
      validationErrors: { permission, resource: [] },
    };
    return operation(url, "location");
  };
  route("POST", `${CONFIGURATION}/validate`, CHAOS, existing(validate));
  const latest = (stored) => {
    if (!stored.validation) return NOT_FOUND;
    return stored.asked++ === 0
      ? { status: 202, body: { properties: { status: "Validating" } } }
      : ok({ properties: stored.validation });
  };
  route("GET", `${CONFIGURATION}/validations/latest`, CHAOS, existing(latest));

  const fix = (stored, { url, body: { whatIf } }) => {
    // As in the live service, the result names no assignment's id.
    const roleAssignments = lacking(stored.steps).map(({ id }) => {
      if (!whatIf) assign(estate, id, VM_CONTRIBUTOR);
      const role = { roleDefinitionId: VM_CONTRIBUTOR, roleDefinitionName: "Virtual Machine Contributor" };
      return {
        targetResourceId: id,
        scope: id,
        principalId: PRINCIPAL,
        ...role,
        status: whatIf ? "Pending" : "Succeeded",
      };
    });
    Object.assign(stored, { granted: !whatIf, waited: 0 });
    stored.fix = {
      state: whatIf ? "WhatIfCompleted" : "Succeeded",
      whatIfMode: whatIf,
      summary: { totalRequired: roleAssignments.length },
      roleAssignments,
    };
    return operation(url, "location");
  };
  route(
    "POST",
    `${CONFIGURATION}/fixResourcePermissions`,
    CHAOS,
    existing(fix),
    z.strictObject({ whatIf: z.boolean() }),
  );
  route(
    "GET",
    `${CONFIGURATION}/fixResourcePermissions/latest`,
    CHAOS,
    existing((stored) => (stored.fix ? ok({ properties: stored.fix }) : NOT_FOUND)),
  );
}
