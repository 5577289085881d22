import { randomUUID } from "node:crypto";
import * as z from "zod";
import { PRINCIPAL, READER, SUBSCRIPTION, WORKSPACE } from "./estate.ts";
import { failure, NOT_FOUND, ok, page } from "./router.ts";

export const CHAOS = "2026-05-01-preview";
const ROLES = "*scope/providers/Microsoft.Authorization/roleAssignments";

export const holds = (estate, scope, role) =>
  [...estate.assignments.values()].some(
    ({ properties }) =>
      properties.scope.toLowerCase() === scope.toLowerCase() && properties.roleDefinitionId.endsWith(role),
  );

export function assign(estate, scope, role, name = randomUUID()) {
  const id = `${scope}/providers/Microsoft.Authorization/roleAssignments/${name}`;
  const roleDefinitionId = `/subscriptions/${SUBSCRIPTION}/providers/Microsoft.Authorization/roleDefinitions/${role}`;
  estate.assignments.set(id.toLowerCase(), {
    id,
    name,
    properties: { scope, principalId: PRINCIPAL, roleDefinitionId },
  });
  return id;
}

const WorkspaceBody = z.strictObject({
  location: z.string(),
  identity: z.strictObject({ type: z.literal("SystemAssigned") }),
  tags: z.record(z.string(), z.string()).optional(),
  properties: z.strictObject({ scopes: z.array(z.string()).min(1) }),
});
const RoleBody = z.strictObject({
  properties: z.strictObject({
    roleDefinitionId: z.string(),
    principalId: z.literal(PRINCIPAL),
    principalType: z.literal("ServicePrincipal"),
  }),
});

export function workspaceRoutes({ route, operation }, estate) {
  let refreshes = 0;
  route("GET", WORKSPACE, CHAOS, () => (estate.workspace ? ok(estate.workspace) : NOT_FOUND));
  const create = ({ url, body }) => {
    const properties = { ...body.properties, provisioningState: "Creating" };
    estate.workspace = {
      ...body,
      id: WORKSPACE,
      name: "ws-payments",
      identity: { ...body.identity, principalId: PRINCIPAL },
      properties,
    };
    estate.evaluated = false;
    const done = () => Object.assign(properties, { provisioningState: "Succeeded" });
    return operation(url, "azure-asyncoperation", { status: 201, body: estate.workspace, done });
  };
  route("PUT", WORKSPACE, CHAOS, create, WorkspaceBody);
  route("POST", `${WORKSPACE}/refreshRecommendations`, CHAOS, ({ url }) => {
    // A new Reader role takes a while to count.
    estate.evaluated ||=
      ++refreshes > 1 && estate.workspace.properties.scopes.every((scope) => holds(estate, scope, READER));
    return operation(url, "location");
  });
  for (const record of ["discoveries", "evaluations"]) {
    route("GET", `${WORKSPACE}/${record}/latest`, CHAOS, () => {
      if (estate.evaluated) return ok({ properties: { status: "Succeeded" } });
      return refreshes
        ? ok({ properties: { status: "Failed", errors: [{ errorCode: "Forbidden", errorMessage: "No access." }] } })
        : NOT_FOUND;
    });
  }
  route("GET", `${WORKSPACE}/discoveredResources`, CHAOS, ({ url }) => {
    const records = estate.resources.map(({ id }) => ({
      name: randomUUID(),
      properties: { fullyQualifiedIdentifier: id, discoveredAt: new Date().toISOString() },
    }));
    return page(url, estate.evaluated ? records : []);
  });
  route("GET", `${WORKSPACE}/scenarios`, CHAOS, ({ url }) => page(url, estate.scenarios));
  route("GET", `/subscriptions/${SUBSCRIPTION}/providers/Microsoft.Chaos/locations/:region/actions`, CHAOS, ({ url }) =>
    page(url, estate.actions),
  );

  route("GET", ROLES, "2022-04-01", ({ url, scope }) =>
    page(
      url,
      [...estate.assignments.values()].filter(({ properties }) =>
        scope.toLowerCase().startsWith(properties.scope.toLowerCase()),
      ),
    ),
  );
  const grant = ({ scope, name, body }) => {
    const role = body.properties.roleDefinitionId.split("/").at(-1);
    return holds(estate, scope, role)
      ? failure(409, "RoleAssignmentExists")
      : { status: 201, body: { id: assign(estate, scope, role, z.guid().parse(name)) } };
  };
  route("PUT", `${ROLES}/:name`, "2022-04-01", grant, RoleBody);
  route("GET", `${ROLES}/:name`, "2022-04-01", ({ path }) =>
    estate.assignments.has(path.toLowerCase()) ? ok(estate.assignments.get(path.toLowerCase())) : NOT_FOUND,
  );
  route("DELETE", `${ROLES}/:name`, "2022-04-01", ({ path }) => ({
    status: estate.assignments.delete(path.toLowerCase()) ? 200 : 204,
  }));
}
