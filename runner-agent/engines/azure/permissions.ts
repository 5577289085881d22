import type * as z from "zod";
import type { Grants } from "../../../app/core/kinds/azure/discovery.ts";
import { Guid, nameOf, same, sortedSet } from "../../../app/core/kinds/azure/resource-id.ts";
import type { Arm, Call } from "./arm.ts";
import { chaosUrl, recordOf, type Validated } from "./configuration.ts";
import { hasEnded, ifAbsent } from "./failure.ts";
import { PermissionsFix } from "./wire.ts";

const latestFixUrl = (arm: Arm, id: string) => chaosUrl(arm, `${id}/fixResourcePermissions/latest`);

export async function latestFix(arm: Arm, id: string) {
  const record = await arm
    .read("configuration.fixPermissions.latest", latestFixUrl(arm, id), PermissionsFix)
    .catch(ifAbsent);
  return record?.properties ?? null;
}

/** `whatIf` is always sent, since an empty body grants. The latest record is of whichever fix ran last, so its mode is checked. */
export async function fixPermissions(arm: Arm, id: string, whatIf: boolean) {
  const kind = whatIf ? "configuration.previewPermissions" : "configuration.fixPermissions";
  const call: Call = {
    kind,
    method: "POST",
    url: chaosUrl(arm, `${id}/fixResourcePermissions`),
    body: { whatIf },
    once: !whatIf,
  };
  const done = ({ properties: fix }: z.output<typeof PermissionsFix>) =>
    fix.whatIfMode === whatIf && hasEnded(fix.state);
  return (await recordOf(arm, call, latestFixUrl(arm, id), PermissionsFix, done)).properties;
}

type Fix = z.output<typeof PermissionsFix>["properties"];
type Role = Grants["roles"][number];

function roleOf(scope: string, principal: string, definition: string, name: string | null = null): Role {
  const role = nameOf(definition).toLowerCase();
  return { scope: scope.toLowerCase(), principal: principal.toLowerCase(), role, role_name: name ?? role };
}

const inOrder = (roles: Role[]): Role[] =>
  sortedSet(roles.map((role) => JSON.stringify(role))).map((role) => JSON.parse(role));

/** The roles of a fix that were not held already. */
export const rolesOf = ({ roleAssignments }: Fix): Role[] =>
  inOrder(
    roleAssignments
      .filter(({ status }) => !same(status, "Skipped"))
      .map((each) =>
        roleOf(
          each.scope ?? each.targetResourceId ?? "",
          each.principalId,
          each.roleDefinitionId,
          each.roleDefinitionName,
        ),
      ),
  );

/** A preview may only count its roles. The validation then names them, and only one named by its id can be revoked again. */
export function previewedRoles(preview: Fix, { denied }: Validated, principals: readonly string[]): Role[] {
  if (preview.roleAssignments.length > 0 || !preview.summary?.totalRequired) return rolesOf(preview);
  const roles = denied.flatMap(({ resourceId, identity, recommendedRoles }) =>
    (identity?.objectId ? [identity.objectId] : principals).flatMap((principal) =>
      recommendedRoles.map((role) => roleOf(resourceId ?? "", principal, role)),
    ),
  );
  return roles.every(({ scope, role }) => scope && Guid.safeParse(role).success) ? inOrder(roles) : [];
}
