import { gateRefusal } from "../../../app/core/errors.ts";
import { hashOf } from "../../../app/core/hash.ts";
import type { Discovery } from "../../../app/core/kinds/azure/discovery.ts";
import type { Target } from "../../../app/core/kinds/azure/file.ts";
import { isAction } from "../../../app/core/kinds/azure/legs.ts";
import { among, lowerSet, typeOf } from "../../../app/core/kinds/azure/resource-id.ts";
import type { AzureStudy } from "../../../app/core/kinds/azure/spec.ts";
import { standing, workspaceId } from "../../../app/core/kinds/azure/targeting.ts";
import type { Arm } from "./arm.ts";
import { choose, formatAction, formatScenario, listActions, listScenarios } from "./catalogue.ts";
import { chaosUrl } from "./configuration.ts";
import { noRecord, refusing } from "./failure.ts";
import { Resource } from "./wire.ts";
import { evaluationStatus, resolveWorkspace, type WorkspaceWishes } from "./workspace.ts";

const unavailable = (message: string) =>
  gateRefusal(
    "discoveryUnavailable",
    `Live discovery failed. ${message} Check the names and your access, or plan offline with --skip-discovery.`,
  );

/** A workspace can act on any region, so a filter that names one decides which region's actions apply. */
const regionOf = ({ filters: { locations } }: Target, workspace: Discovery["workspace"]) =>
  (locations?.length === 1 && locations[0]) || workspace.location;

/** Everything that scoping only reads. */
export function discover(arm: Arm, { azure: target }: AzureStudy, wishes: WorkspaceWishes): Promise<Discovery> {
  return refusing(unavailable, async () => {
    const workspace = await resolveWorkspace(arm, target, wishes);
    const id = workspaceId(target, workspace.name);
    const region = regionOf(target, workspace);
    const [actions, scenarios, records, evaluation] = await arm.together(
      () => listActions(arm, target, region),
      () => listScenarios(arm, id),
      () => arm.list("resource.list", chaosUrl(arm, `${id}/discoveredResources`), Resource),
      // This address is not in the published API, and nothing depends on it.
      () => evaluationStatus(arm, id).catch(noRecord),
    );
    const resources = lowerSet(records.map(({ properties }) => properties.fullyQualifiedIdentifier));
    const scenario = choose("scenario", target.scenario, scenarios, ({ name }) => ({ ids: [name], labels: [] }));
    const types = resources
      .filter((id) => standing(target, { id, locations: [], zones: [] }) !== "excluded")
      .map(typeOf);
    const held = (each: Discovery["action"]) => scenario.actions.some(({ id }) => isAction(each, id));
    const action = choose(
      "action",
      target.action,
      actions,
      (each) => ({ ids: [each.name, each.canonical_id], labels: [each.action_name, each.display_name] }),
      [(each) => held(each) && types.some((type) => among(type, each.applies_to)), held],
    );
    return {
      target_hash: hashOf(target),
      workspace,
      region,
      evaluation,
      actions_found: actions.length,
      scenarios_found: scenarios.length,
      resources,
      scenario,
      action,
      preflight: null,
    };
  });
}

export function listing(
  arm: Arm,
  target: Target,
  wishes: WorkspaceWishes,
  wanted: { actions: boolean; scenarios: boolean },
) {
  return refusing(unavailable, async () => {
    const workspace = await resolveWorkspace(arm, target, wishes);
    const region = regionOf(target, workspace);
    const [actions, scenarios] = await arm.together(
      async () => (wanted.actions ? listActions(arm, target, region) : undefined),
      async () => (wanted.scenarios ? listScenarios(arm, workspaceId(target, workspace.name)) : undefined),
    );
    const text = [...(actions ?? []).map(formatAction), ...(scenarios ?? []).map(formatScenario)].join("\n");
    return { json: { region, actions, scenarios }, text: text || "Azure lists none here." };
  });
}
