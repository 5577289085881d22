import * as z from "zod";
import { Name } from "./resource-id.ts";

const Text = z.string().max(4000);
const Texts = z.array(Text);

/** One action of the execution plan that Azure made for the configuration. */
export const Leg = z.object({
  name: Text,
  state: z.enum(["run", "skip", "unknown"]),
  /** Null for a step that is no fault, such as a delay. */
  fault: Text.nullable(),
  parameters: z.record(z.string(), z.unknown()),
  duration_ms: z.number().min(0).nullable(),
  targets: z.array(z.object({ id: Text, locations: Texts, zones: Texts })),
  /** When it starts and stops, and what else it names, as Azure wrote them. */
  conditions: z.unknown(),
});
export type Leg = z.output<typeof Leg>;

/** Roles that the workspace's identity lacks. */
export const Grants = z.object({
  roles: z.array(z.object({ scope: Text, principal: Text, role: Text, role_name: Text })),
  missing_permissions: Texts,
});
export type Grants = z.output<typeof Grants>;

/** What scoping read from Azure. It holds no time and no random id, so an unchanged estate gives an unchanged plan. */
export const Discovery = z.object({
  /** The hash of the file's `azure` block, which ties these facts to it. */
  target_hash: z.string(),
  workspace: z.object({
    name: Name,
    location: Text,
    provisioning_state: Text.nullable(),
    identity_type: Text.nullable(),
    principals: Texts,
    scopes: Texts,
    created_by_shakedown: z.boolean(),
  }),
  region: Text,
  evaluation: Text.nullable(),
  actions_found: z.int(),
  scenarios_found: z.int(),
  resources: Texts,
  scenario: z.object({
    name: Name,
    description: Text.nullable(),
    version: Text.nullable(),
    recommendation: Text.nullable(),
    parameter_spec: z
      .array(z.object({ name: Text, type: Text.nullable(), default: Text.nullable(), required: z.boolean() }))
      .nullable(),
    /** Its actions' ids, each with the action parameters that the scenario sets. */
    actions: z.array(z.object({ id: Text, sets: Texts })),
  }),
  action: z.object({
    name: Text,
    canonical_id: Text.nullable(),
    display_name: Text.nullable(),
    description: Text.nullable(),
    action_type: Text.nullable(),
    version: Text.nullable(),
    applies_to: Texts,
    recommended_roles: Texts,
    parameters_schema: z.record(z.string(), z.unknown()).nullable(),
  }),
  /** Null when a gate had failed already, so that nothing was written to Azure. */
  preflight: z.object({ validation_status: Text, legs: z.array(Leg), grants: Grants.nullable() }).nullable(),
});
export type Discovery = z.output<typeof Discovery>;
