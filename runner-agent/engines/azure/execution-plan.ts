import * as z from "zod";
import type { Leg } from "../../../app/core/kinds/azure/discovery.ts";
import { clockDuration } from "../../../app/core/kinds/azure/duration.ts";
import { lowerSet, regionName } from "../../../app/core/kinds/azure/resource-id.ts";

// The API definition leaves this format out, so it follows plans captured from the service.

const Places = z.array(z.coerce.string()).nullish();
const Target = z.object({
  fullyQualifiedIdentifier: z.string(),
  metadata: z.object({ locations: Places, zones: Places }).nullish(),
});

const Step = z.object({
  skip: z.unknown().optional(),
  properties: z
    .object({
      faultUrn: z.string().nullish(),
      faultParameters: z.record(z.string(), z.unknown()).nullish(),
      // On a skipped step this is a macro that was never expanded.
      targetResources: z.union([z.array(Target), z.string()]).nullish(),
    })
    .nullish(),
  startCondition: z.unknown().optional(),
  stopCondition: z.looseObject({ duration: z.string().nullish() }).nullish(),
  externalResource: z.unknown().optional(),
});

const ExecutionPlan = z.object({ actions: z.record(z.string(), Step) });

function stateOf(skip: unknown): Leg["state"] {
  const marker = String(skip ?? false).toLowerCase();
  return marker === "true" ? "skip" : marker === "false" ? "run" : "unknown";
}

/** The legs of Azure's plan, in a fixed order and without its timestamps. Null if it is unreadable, which is never "no legs". */
export function readLegs(json: string | null): Leg[] | null {
  let plan: z.output<typeof ExecutionPlan>;
  try {
    plan = ExecutionPlan.parse(JSON.parse(json ?? ""));
  } catch {
    return null;
  }
  const legs = Object.entries(plan.actions).map(([name, step]): Leg => {
    const { faultUrn, faultParameters, targetResources } = step.properties ?? {};
    const state = stateOf(step.skip);
    const targets = state !== "skip" && Array.isArray(targetResources) ? targetResources : [];
    return {
      name,
      state: state === "run" && faultUrn && targets.length === 0 ? "unknown" : state,
      fault: faultUrn ?? null,
      parameters: faultParameters ?? {},
      duration_ms: clockDuration(step.stopCondition?.duration ?? ""),
      targets: targets
        .map(({ fullyQualifiedIdentifier, metadata }) => ({
          id: fullyQualifiedIdentifier.toLowerCase(),
          locations: lowerSet((metadata?.locations ?? []).map(regionName)),
          zones: lowerSet(metadata?.zones ?? []),
        }))
        .sort((a, b) => (a.id < b.id ? -1 : 1)),
      conditions: {
        start: step.startCondition ?? null,
        stop: step.stopCondition ?? null,
        external: step.externalResource ?? null,
      },
    };
  });
  return legs.sort((a, b) => (a.name < b.name ? -1 : 1));
}
