import { hashOf } from "../../../app/core/hash.ts";
import type { Grants } from "../../../app/core/kinds/azure/discovery.ts";
import { nameOf, same, sortedSet } from "../../../app/core/kinds/azure/resource-id.ts";
import { API_VERSIONS } from "../../../app/core/kinds/azure/spec.ts";
import type { Arm } from "./arm.ts";
import { AzureError } from "./failure.ts";
import { RoleAssignment } from "./wire.ts";

type Role = Grants["roles"][number];

const ASSIGNMENTS = "/providers/Microsoft.Authorization/roleAssignments";

/** The assignments that give these roles. Each is looked for at its own scope, which is where it lands. */
export async function assignmentsOf(arm: Arm, roles: readonly Role[]): Promise<string[]> {
  const ids: string[] = [];
  for (const scope of sortedSet(roles.map((role) => role.scope))) {
    const url = arm.url(`${scope}${ASSIGNMENTS}`, API_VERSIONS.roles, { $filter: "atScope()" });
    for (const { id, properties: held } of await arm.list("roleAssignments.list", url, RoleAssignment)) {
      const gives = ({ principal, role, scope }: Role) =>
        same(held.scope, scope) && same(held.principalId, principal) && same(nameOf(held.roleDefinitionId), role);
      if (roles.some(gives)) ids.push(id.toLowerCase());
    }
  }
  return sortedSet(ids);
}

/** The name follows from the role, so that sending it twice makes one assignment. */
export async function assign(arm: Arm, { scope, principal, role }: Role): Promise<void> {
  const name = hashOf({ scope, principal, role }).replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, "$1-$2-$3-$4-$5");
  const subscription = /^\/subscriptions\/[^/]+/.exec(scope)?.[0] ?? "";
  const roleDefinitionId = `${subscription}/providers/Microsoft.Authorization/roleDefinitions/${role}`;
  const body = { properties: { roleDefinitionId, principalId: principal, principalType: "ServicePrincipal" } };
  await arm
    .send({
      kind: "roleAssignment.create",
      method: "PUT",
      url: arm.url(`${scope}${ASSIGNMENTS}/${name}`, API_VERSIONS.roles),
      body,
    })
    .catch((error) => {
      if (!(error instanceof AzureError && error.code === "RoleAssignmentExists")) throw error;
    });
}

export const revoke = (arm: Arm, id: string): Promise<void> =>
  arm.remove("roleAssignment", arm.url(id, API_VERSIONS.roles));
