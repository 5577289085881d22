import { suggest } from "../../../app/core/conform.ts";
import { gateRefusal } from "../../../app/core/errors.ts";
import type { Discovery } from "../../../app/core/kinds/azure/discovery.ts";
import type { Target } from "../../../app/core/kinds/azure/file.ts";
import { few } from "../../../app/core/kinds/azure/legs.ts";
import { asText } from "../../../app/core/kinds/azure/parameters.ts";
import { same, sortedSet } from "../../../app/core/kinds/azure/resource-id.ts";
import type { Arm } from "./arm.ts";
import { chaosUrl } from "./configuration.ts";
import { Action, Scenario } from "./wire.ts";

// Actions and scenarios are always read live. A bundled list would go on offering what Azure no longer does.

const byName = (a: { name: string }, b: { name: string }) => (a.name < b.name ? -1 : 1);
const prose = (text: string | null) => text?.slice(0, 2000) ?? null;

export type ListedAction = Discovery["action"] & { action_name: string | null };

export async function listActions(arm: Arm, { subscription }: Target, region: string): Promise<ListedAction[]> {
  const url = chaosUrl(arm, `/subscriptions/${subscription}/providers/Microsoft.Chaos/locations/${region}/actions`);
  const actions = (await arm.list("actions.list", url, Action)).map(({ name, properties: action }) => ({
    name,
    canonical_id: action.canonicalId ?? action.urn,
    action_name: action.actionName,
    display_name: action.displayName,
    description: prose(action.description),
    action_type: action.actionType,
    version: action.version,
    applies_to: sortedSet(action.supportedTargetTypes.flatMap(({ targetType }) => targetType ?? [])),
    recommended_roles: sortedSet(action.recommendedRoles),
    parameters_schema: action.parametersSchema,
  }));
  return actions.sort(byName);
}

export async function listScenarios(arm: Arm, workspaceId: string): Promise<Discovery["scenario"][]> {
  const listed = await arm.list("scenarios.list", chaosUrl(arm, `${workspaceId}/scenarios`), Scenario);
  const scenarios = listed.map(({ name, properties: scenario }) => ({
    name,
    description: prose(scenario.description),
    version: scenario.version,
    recommendation: scenario.recommendation?.recommendationStatus ?? null,
    parameter_spec:
      scenario.parameters?.map((each) => {
        const fallback = each.default ?? each.defaultValue ?? null;
        return {
          name: each.name,
          type: each.type,
          default: fallback === null ? null : asText(fallback),
          required: each.required ?? false,
        };
      }) ?? null,
    actions: scenario.actions.flatMap(({ actionId, urn, parameters }) => {
      const id = actionId ?? urn;
      return id ? { id, sets: parameters.flatMap(({ key, name }) => key ?? name ?? []) } : [];
    }),
  }));
  return scenarios.sort(byName);
}

/**
 * The one item that `written` names: by an id, else by a label, else by part of an id. Two matches are no match, but
 * labels such as Shutdown are shared, and one means the only item of that label that meets one of `hints`, strictest first.
 */
export function choose<Item extends { name: string }>(
  what: "action" | "scenario",
  written: string,
  items: readonly Item[],
  namesOf: (item: Item) => { ids: (string | null)[]; labels: (string | null)[] },
  hints: ((item: Item) => boolean)[] = [],
): Item {
  const hasLabel = (item: Item) => namesOf(item).labels.some((label) => same(label, written));
  const tests = [
    (item: Item) => namesOf(item).ids.some((id) => same(id, written)),
    ...hints.map((hint) => (item: Item) => hasLabel(item) && hint(item)),
    hasLabel,
    (item: Item) => namesOf(item).ids.some((id) => id?.toLowerCase().includes(written.toLowerCase())),
  ];
  const matches = tests.map((test) => items.filter(test)).find((found) => found.length > 0) ?? [];
  if (matches[0] && matches.length === 1) return matches[0];
  const names = (matches.length > 0 ? matches : items).map(({ name }) => name);
  const hint = suggest(written, names);
  throw gateRefusal(
    "discoveryUnavailable",
    matches.length > 0
      ? `"${written}" matches ${matches.length} ${what}s: ${few(names)}. Write one of them in full.`
      : `Azure offers no ${what} "${written}" here.${hint.length < 300 ? hint : ""} \`scope --list-${what}s\` shows what it does offer.`,
  );
}

const entry = (name: string, note: string | null, ...lines: (string | null | undefined)[]) =>
  [`${name}${note ? ` (${note})` : ""}`, ...lines.flatMap((line) => (line ? `  ${line}` : []))]
    .join("\n")
    .replace(/[^\P{Cc}\n]/gu, " ");

const labelled = (label: string, items: string[]) => (items.length > 0 ? `${label}: ${items.join(", ")}` : null);

export const formatAction = (action: ListedAction): string =>
  entry(
    action.name,
    action.action_type,
    action.description,
    labelled("applies to", action.applies_to),
    labelled("parameters", Object.keys(action.parameters_schema?.properties ?? {})),
  );

export const formatScenario = (scenario: Discovery["scenario"]): string =>
  entry(
    scenario.name,
    scenario.recommendation,
    scenario.description,
    labelled(
      "actions",
      scenario.actions.map(({ id }) => id),
    ),
    labelled(
      "parameters",
      (scenario.parameter_spec ?? []).map((each) =>
        each.default === null ? `${each.name}${each.required ? " (required)" : ""}` : `${each.name} = ${each.default}`,
      ),
    ),
  );
