import type { Leg } from "./discovery.ts";
import type { Target } from "./file.ts";
import { inside, typeOf } from "./resource-id.ts";

export type Standing = "included" | "unverified" | "excluded";

/** Where a resource stands under the filters and exclusions. Discovery gives no location, zone or tag, so those leave it unverified. */
export function standing(
  { filters, exclusions }: Pick<Target, "filters" | "exclusions">,
  { id, locations, zones }: Leg["targets"][number],
): Standing {
  const meets = (wanted: string[] | undefined, known: string[]) =>
    !wanted || (known.length > 0 ? known.some((each) => wanted.includes(each)) : null);
  const tests = [
    !exclusions.resources.some((excluded) => inside(id, excluded)),
    !exclusions.types.includes(typeOf(id) ?? ""),
    meets(filters.locations, locations),
    meets(filters.zones, filters.zones?.includes("zone-redundant") ? [] : zones),
    filters.physical_zones || exclusions.tags.length > 0 ? null : true,
  ];
  if (tests.includes(false)) return "excluded";
  return tests.includes(null) ? "unverified" : "included";
}

export const workspaceId = ({ subscription, resource_group }: Target, name: string): string =>
  `/subscriptions/${subscription}/resourceGroups/${resource_group}/providers/Microsoft.Chaos/workspaces/${name}`;

/** The body of a scenario configuration, in the targeting model of the pinned API version. */
export function configurationBody(scenarioId: string, parameters: Record<string, string>, target: Target) {
  const { physical_zones, ...filters } = target.filters;
  const sent = (lists: Record<string, unknown[] | undefined>) => {
    const entries = Object.entries(lists).filter(([, list]) => list?.length);
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  };
  const pairs = Object.keys(parameters)
    .sort()
    .map((key) => ({ key, value: parameters[key] }));
  return {
    properties: {
      scenarioId,
      ...sent({ parameters: pairs }),
      filters: sent({ ...filters, physicalZones: physical_zones }),
      exclusions: sent(target.exclusions),
    },
  };
}
