import type * as z from "zod";
import { same, sortedSet } from "../../../app/core/kinds/azure/resource-id.ts";
import { API_VERSIONS } from "../../../app/core/kinds/azure/spec.ts";
import type { Arm, Call } from "./arm.ts";
import { readLegs } from "./execution-plan.ts";
import { hasEnded, ifAbsent, noRecord, unlessRefusal } from "./failure.ts";
import { Configuration, errorsOf, Validation } from "./wire.ts";

export const chaosUrl = (arm: Arm, path: string): string => arm.url(path, API_VERSIONS.chaos);

export const createConfiguration = (arm: Arm, id: string, body: object) =>
  arm.put("configuration", chaosUrl(arm, id), body, Configuration);

export const deleteConfiguration = (arm: Arm, id: string) => arm.remove("configuration", chaosUrl(arm, id));

/**
 * Performs an operation, and gives its finished record: the one that its link ends on, or else the latest. One that
 * started and then failed leaves a record too, which says more than the operation's own error.
 */
export async function recordOf<Schema extends z.ZodType>(
  arm: Arm,
  call: Call,
  latestUrl: string,
  schema: Schema,
  done: (record: z.output<Schema>) => boolean,
) {
  const first = await arm.send(call).catch(unlessRefusal);
  const last = first instanceof Error ? first : await arm.follow(call, first).catch(unlessRefusal);
  const read = (url: string) => arm.read(`${call.kind}.latest`, url, schema);
  const finished = async () => {
    // The published API has no latest record, and gives the result at the operation's Location.
    const location = first instanceof Error ? undefined : first.headers.location;
    const record = (await read(latestUrl).catch(ifAbsent)) ?? (location ? await read(location).catch(noRecord) : null);
    return record && done(record) && record;
  };
  if (last instanceof Error) {
    const record = await finished().catch(noRecord);
    if (!record) throw last;
    return record;
  }
  const own = schema.safeParse(last.body);
  return own.success && done(own.data) ? own.data : arm.poll(call.kind, finished);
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
    denied: validationErrors?.permission ?? [],
  };
}
