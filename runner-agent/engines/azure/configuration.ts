import type { Grants } from "../../../app/core/kinds/azure/discovery.ts";
import { nameOf, same, sortedSet } from "../../../app/core/kinds/azure/resource-id.ts";
import { API_VERSIONS } from "../../../app/core/kinds/azure/spec.ts";
import { type Arm, type Call, hasEnded, ifAbsent, unlessRefusal } from "./arm.ts";
import { readLegs } from "./execution-plan.ts";
import { Configuration, errorsOf, PermissionsFix, Validation } from "./wire.ts";

export const chaosUrl = (arm: Arm, path: string): string => arm.url(path, API_VERSIONS.chaos);

export const createConfiguration = (arm: Arm, id: string, body: object) =>
  arm.put("configuration", chaosUrl(arm, id), body, Configuration);

export const deleteConfiguration = (arm: Arm, id: string) => arm.remove("configuration", chaosUrl(arm, id));

/** An operation that started and then failed leaves a record, which says more than the operation's own error. */
export async function performThenRead<T>(arm: Arm, call: Call, latest: () => Promise<T | null | false>): Promise<T> {
  const failure = await arm.perform(call).then(() => null, unlessRefusal);
  if (!failure) return arm.poll(call.kind, latest);
  const record = await latest().catch((error) => unlessRefusal(error) && null);
  if (!record) throw failure;
  return record;
}

export type Validated = Awaited<ReturnType<typeof validate>>;

export async function validate(arm: Arm, id: string) {
  const call: Call = { kind: "configuration.validate", method: "POST", url: chaosUrl(arm, `${id}/validate`) };
  return performThenRead(arm, call, async () => {
    const record = await arm
      .read("configuration.showValidation", chaosUrl(arm, `${id}/validations/latest`), Validation)
      .catch(ifAbsent);
    const status = record?.properties.status ?? record?.properties.state;
    if (!record || !status || !hasEnded(status)) return null;
    const { executionPlanJson, errors, validationErrors } = record.properties;
    return {
      status,
      succeeded: same(status, "Succeeded"),
      legs: readLegs(executionPlanJson),
      errors: errorsOf(errors, validationErrors),
      missing: sortedSet(validationErrors?.permission.flatMap((each) => each.missingPermissions) ?? []),
    };
  });
}

export async function latestFix(arm: Arm, id: string) {
  const url = chaosUrl(arm, `${id}/fixResourcePermissions/latest`);
  return (await arm.read("configuration.showPermissionFix", url, PermissionsFix).catch(ifAbsent))?.properties ?? null;
}

/** `whatIf` is always sent, since an empty body grants. The latest record is of whichever fix ran last, so its mode is checked. */
export async function fixPermissions(arm: Arm, id: string, whatIf: boolean) {
  const url = chaosUrl(arm, `${id}/fixResourcePermissions`);
  const call: Call = {
    kind: whatIf ? "configuration.previewPermissions" : "configuration.fixPermissions",
    method: "POST",
    url,
    body: { whatIf },
    once: !whatIf,
  };
  return performThenRead(arm, call, async () => {
    const fix = await latestFix(arm, id);
    return fix?.whatIfMode === whatIf && hasEnded(fix.state) && fix;
  });
}

/** The roles of a fix that were not held already, in a fixed order. */
export function rolesOf({ roleAssignments }: NonNullable<Awaited<ReturnType<typeof latestFix>>>): Grants["roles"] {
  const roles = roleAssignments
    .filter(({ status }) => !same(status, "Skipped"))
    .map((each) => ({
      scope: (each.scope ?? each.targetResourceId ?? "").toLowerCase(),
      principal: each.principalId.toLowerCase(),
      role: nameOf(each.roleDefinitionId).toLowerCase(),
      role_name: each.roleDefinitionName ?? nameOf(each.roleDefinitionId),
    }));
  return sortedSet(roles.map((role) => JSON.stringify(role))).map((role) => JSON.parse(role));
}
