import type * as z from "zod";
import type { Grants } from "../../../app/core/kinds/azure/discovery.ts";
import { nameOf, same, sortedSet } from "../../../app/core/kinds/azure/resource-id.ts";
import { API_VERSIONS } from "../../../app/core/kinds/azure/spec.ts";
import type { Arm, Call } from "./arm.ts";
import { readLegs } from "./execution-plan.ts";
import { hasEnded, ifAbsent, unlessRefusal } from "./failure.ts";
import { Configuration, errorsOf, PermissionsFix, Validation } from "./wire.ts";

export const chaosUrl = (arm: Arm, path: string): string => arm.url(path, API_VERSIONS.chaos);

export const createConfiguration = (arm: Arm, id: string, body: object) =>
  arm.put("configuration", chaosUrl(arm, id), body, Configuration);

export const deleteConfiguration = (arm: Arm, id: string) => arm.remove("configuration", chaosUrl(arm, id));

/**
 * Performs an operation, and gives its finished record: the one that its link ends on, or else the latest. One that
 * started and then failed leaves a record too, which says more than the operation's own error.
 */
async function recordOf<Schema extends z.ZodType>(
  arm: Arm,
  call: Call,
  latestUrl: string,
  schema: Schema,
  done: (record: z.output<Schema>) => boolean,
) {
  const reply = await arm.perform(call).catch(unlessRefusal);
  const latest = async () => {
    const record = await arm.read(`${call.kind}.latest`, latestUrl, schema).catch(ifAbsent);
    return record && done(record) && record;
  };
  if (reply instanceof Error) {
    const record = await latest().catch((error) => unlessRefusal(error) && null);
    if (!record) throw reply;
    return record;
  }
  const own = schema.safeParse(reply.body);
  return own.success && done(own.data) ? own.data : arm.poll(call.kind, latest);
}

export type Validated = Awaited<ReturnType<typeof validate>>;

export async function validate(arm: Arm, id: string) {
  const call: Call = { kind: "configuration.validate", method: "POST", url: chaosUrl(arm, `${id}/validate`) };
  const statusOf = ({ properties }: z.output<typeof Validation>) => properties.status ?? properties.state ?? "";
  const record = await recordOf(arm, call, chaosUrl(arm, `${id}/validations/latest`), Validation, (each) =>
    hasEnded(statusOf(each)),
  );
  const { executionPlanJson, errors, validationErrors } = record.properties;
  return {
    status: statusOf(record),
    succeeded: same(statusOf(record), "Succeeded"),
    legs: readLegs(executionPlanJson),
    errors: errorsOf(errors, validationErrors),
    missing: sortedSet(validationErrors?.permission.flatMap((each) => each.missingPermissions) ?? []),
  };
}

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
