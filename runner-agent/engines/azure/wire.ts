import * as z from "zod";

// Azure's replies, as far as they are used. The API is a preview: unknown fields are ignored, and enums stay open.

const orNull = <Schema extends z.ZodType>(schema: Schema) => schema.nullish().transform((value) => value ?? null);
const listed = <Schema extends z.ZodType>(item: Schema) =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);

const Text = orNull(z.string());
const Texts = listed(z.string());
const Time = Text.transform((text) => (Date.parse(text ?? "") > 0 ? Date.parse(text ?? "") : null));
const Ids = listed(z.object({ id: z.string() })).transform((items) => items.map(({ id }) => id.toLowerCase()));
const Errors = listed(z.object({ errorCode: z.unknown().optional(), errorMessage: Text }));

export const Failure = z.object({ error: z.object({ code: Text, message: Text }) });
export const Operation = z.object({ status: z.string() });

export const Workspace = z.object({
  name: z.string(),
  location: z.string(),
  tags: orNull(z.record(z.string(), z.unknown())),
  identity: orNull(
    z.object({
      type: Text,
      principalId: Text,
      userAssignedIdentities: orNull(z.record(z.string(), orNull(z.object({ principalId: Text })))),
    }),
  ),
  properties: z.object({ scopes: Texts, provisioningState: Text }),
});
export type Workspace = z.output<typeof Workspace>;

export const Resource = z.object({ properties: z.object({ fullyQualifiedIdentifier: z.string() }) });

export const Action = z.object({
  name: z.string(),
  properties: z
    .object({
      canonicalId: Text,
      urn: Text,
      actionName: Text,
      displayName: Text,
      description: Text,
      version: Text,
      actionType: Text,
      supportedTargetTypes: listed(z.object({ targetType: Text })),
      parametersSchema: orNull(z.record(z.string(), z.unknown())).catch(null),
      recommendedRoles: Texts,
    })
    .prefault({}),
});
export type Action = z.output<typeof Action>;

export const Scenario = z.object({
  name: z.string(),
  properties: z
    .object({
      version: Text,
      description: Text,
      parameters: orNull(
        z.array(
          z.object({
            name: z.string(),
            type: Text,
            default: z.unknown().optional(),
            defaultValue: z.unknown().optional(),
            required: orNull(z.boolean()),
          }),
        ),
      ),
      actions: listed(z.object({ actionId: Text, urn: Text, parameters: listed(z.object({ key: Text, name: Text })) })),
      recommendation: orNull(z.object({ recommendationStatus: Text })),
    })
    .prefault({}),
});
export type Scenario = z.output<typeof Scenario>;

// A record that is still being made may be answered by a 202 with no body.
export const Progress = z
  .object({ properties: z.object({ status: Text, errors: Errors }) })
  .prefault({ properties: {} });

export const Configuration = z.object({ properties: z.object({ provisioningState: Text }).prefault({}) });

const ScenarioErrors = orNull(
  z.object({
    errorMessage: Text,
    permission: listed(
      z.object({
        resourceId: Text,
        missingPermissions: Texts,
        recommendedRoles: Texts,
        identity: orNull(z.object({ objectId: Text })),
      }),
    ),
    resource: listed(z.object({ resourceId: Text, errorMessage: Text })),
  }),
);

export const Validation = z
  .object({
    properties: z.object({
      status: Text,
      state: Text,
      executionPlanJson: Text,
      errors: Errors,
      validationErrors: ScenarioErrors,
    }),
  })
  .prefault({ properties: {} });

export const PermissionsFix = z
  .object({
    properties: z.object({
      state: z.string(),
      whatIfMode: z.boolean(),
      summary: orNull(z.object({ totalRequired: z.number().default(0), succeeded: z.number().default(0) })),
      roleAssignments: listed(
        z.object({
          scope: Text,
          targetResourceId: Text,
          principalId: z.string(),
          roleDefinitionId: z.string(),
          roleDefinitionName: Text,
          status: Text,
          roleAssignmentId: Text,
          error: orNull(z.object({ message: Text })),
        }),
      ),
    }),
  })
  .prefault({ properties: { state: "InProgress", whatIfMode: false } });

export const RoleAssignment = z.object({
  id: z.string(),
  properties: z.object({ scope: z.string(), principalId: z.string(), roleDefinitionId: z.string() }),
});

export const Run = z.object({
  name: z.string(),
  properties: z
    .object({
      scenarioConfigurationName: Text,
      status: Text,
      startTime: Time,
      endTime: Time,
      // Microsoft's example of a listing has these three names, and the detailed errors under `errors`.
      state: Text,
      startedAt: Time,
      completedAt: Time,
      errors: z.union([Errors, ScenarioErrors]),
      executionErrors: ScenarioErrors,
      scenarioRunJson: Text,
      scenarioRunSummary: orNull(
        z.array(
          z.object({ actionUrn: z.string(), state: z.string(), startedAt: Time, completedAt: Time, resources: Ids }),
        ),
      ),
    })
    .transform(({ state, startedAt, completedAt, errors, executionErrors, ...run }) => ({
      ...run,
      status: run.status ?? state ?? "Unknown",
      startTime: run.startTime ?? startedAt,
      endTime: run.endTime ?? completedAt,
      errors: Array.isArray(errors) ? errorsOf(errors, executionErrors) : errorsOf([], errors),
    })),
});
export type Run = z.output<typeof Run>;

export const RunReference = z.object({
  name: Text,
  properties: z.object({ runId: Text, scenarioRunId: Text, name: Text }).prefault({}),
});

export const Metrics = z.object({
  interval: Text,
  value: z.array(
    z.object({
      name: z.object({ value: z.string() }),
      unit: Text,
      errorCode: Text,
      errorMessage: Text,
      timeseries: listed(z.object({ data: listed(z.looseObject({ timeStamp: z.string() })) })),
    }),
  ),
});

export const Logs = z.object({
  tables: z.array(
    z.object({
      columns: z.array(z.object({ name: z.string(), type: z.string() })),
      rows: z.array(z.array(z.unknown())),
    }),
  ),
  error: orNull(z.object({ code: Text, message: Text })),
});

/** The errors inside a Chaos Studio resource, in words. */
export function errorsOf(plain: z.output<typeof Errors>, detailed: z.output<typeof ScenarioErrors> = null): string[] {
  return [
    ...plain.map(({ errorCode, errorMessage }) => errorMessage ?? String(errorCode)),
    ...(detailed?.errorMessage ? [detailed.errorMessage] : []),
    ...(detailed?.resource ?? []).map(({ resourceId, errorMessage }) => `${resourceId}: ${errorMessage}`),
    ...(detailed?.permission ?? []).map(
      ({ resourceId, missingPermissions }) => `${resourceId} needs ${missingPermissions.join(", ")}.`,
    ),
  ]
    .slice(0, 20)
    .map((message) => message.slice(0, 1000));
}
