import { gateRefusal } from "../../../app/core/errors.ts";
import type { Discovery } from "../../../app/core/kinds/azure/discovery.ts";
import type { Target } from "../../../app/core/kinds/azure/file.ts";
import { lowerSet, regionName, same } from "../../../app/core/kinds/azure/resource-id.ts";
import { workspaceId } from "../../../app/core/kinds/azure/targeting.ts";
import type { Arm } from "./arm.ts";
import { chaosUrl } from "./configuration.ts";
import { hasEnded, hasFailed, ifAbsent } from "./failure.ts";
import { requireGrantPhrase } from "./prepare.ts";
import { assign, assignmentsOf } from "./roles.ts";
import { errorsOf, Progress, Workspace } from "./wire.ts";

const READER = { role: "acdd72a7-3385-48ef-bd42-f606fba81ae7", role_name: "Reader" };
const MARK = { "created-by": "shakedown" };

export interface WorkspaceWishes {
  create: boolean;
  refresh: boolean;
  phrases: readonly string[];
  say(line: string): void;
}

function factsOf({ name, location, tags, identity, properties }: Workspace): Discovery["workspace"] {
  const assigned = Object.values(identity?.userAssignedIdentities ?? {}).map((each) => each?.principalId);
  return {
    name,
    location: regionName(location),
    provisioning_state: properties.provisioningState,
    identity_type: identity?.type ?? null,
    principals: lowerSet([identity?.principalId, ...assigned].flatMap((id) => id ?? [])),
    scopes: lowerSet(properties.scopes),
    created_by_shakedown: tags?.["created-by"] === MARK["created-by"],
  };
}

export async function readWorkspace(arm: Arm, id: string): Promise<Discovery["workspace"] | null> {
  const workspace = await arm.read("workspace.get", chaosUrl(arm, id), Workspace).catch(ifAbsent);
  return workspace && factsOf(workspace);
}

/** Reads the workspace. Only on request does it create one, or have one look at its scopes again. */
export async function resolveWorkspace(
  arm: Arm,
  target: Target,
  wishes: WorkspaceWishes,
): Promise<Discovery["workspace"]> {
  const id = workspaceId(target, target.workspace);
  const workspace = (await readWorkspace(arm, id)) ?? (await create(arm, id, target, wishes));
  if (target.scopes && target.scopes.join() !== workspace.scopes.join()) {
    throw gateRefusal(
      "scopeUnverified",
      `The workspace's scopes are ${workspace.scopes.join(", ")}, and not azure.scopes. Correct one of them.`,
    );
  }
  // The mark, and not a memory of creating it, lets the same command go on after a pause.
  const granted =
    wishes.create &&
    workspace.created_by_shakedown &&
    (await letRead(arm, workspaceId(target, workspace.name), workspace, wishes));
  if (granted || wishes.refresh || (wishes.create && !same(await evaluationStatus(arm, id), "Succeeded")))
    await refresh(arm, id, wishes);
  return workspace;
}

async function create(arm: Arm, id: string, target: Target, { create, say }: WorkspaceWishes) {
  if (!create)
    throw gateRefusal("notReady", `There is no workspace ${id}. Check its name, or scope with --create-workspace.`);
  if (!target.location) throw gateRefusal("notReady", "Creating a workspace needs azure.location, such as eastus2.");
  const scopes = target.scopes ?? [`/subscriptions/${target.subscription}/resourceGroups/${target.resource_group}`];
  say(`Creating the workspace ${target.workspace} over ${scopes.join(", ")}. It stays afterwards.`);
  const body = { location: target.location, identity: { type: "SystemAssigned" }, tags: MARK, properties: { scopes } };
  return factsOf(await arm.put("workspace", chaosUrl(arm, id), body, Workspace));
}

/** A workspace discovers nothing until its identity is a Reader of each scope. Resolves to whether that was granted now. */
async function letRead(
  arm: Arm,
  id: string,
  { scopes, principals }: Discovery["workspace"],
  { phrases, say }: WorkspaceWishes,
) {
  const roles = [];
  for (const role of scopes.flatMap((scope) => principals.map((principal) => ({ scope, principal, ...READER })))) {
    if ((await assignmentsOf(arm, [role])).length === 0) roles.push(role);
  }
  if (roles.length === 0) return false;
  requireGrantPhrase(id, { roles, missing_permissions: [] }, phrases, "for as long as the workspace exists");
  say(`Granting the workspace Reader on ${roles.map(({ scope }) => scope).join(", ")}.`);
  for (const role of roles) await assign(arm, role);
  return true;
}

const latest = async (arm: Arm, id: string, what: "discoveries" | "evaluations") =>
  (await arm.read(`workspace.${what}`, chaosUrl(arm, `${id}/${what}/latest`), Progress).catch(ifAbsent))?.properties ??
  null;

export const evaluationStatus = async (arm: Arm, id: string) => (await latest(arm, id, "evaluations"))?.status ?? null;

/** A refresh can succeed while the discovery inside it fails, as it does for some minutes after Reader is granted. */
async function refresh(arm: Arm, id: string, { say }: WorkspaceWishes): Promise<void> {
  const failureOf = (what: "discoveries" | "evaluations") =>
    arm.poll(`the workspace's ${what}`, async () => {
      const record = await latest(arm, id, what);
      // These records are not in the published API. Without them, the operation's own ending has to do.
      if (!record) return { errors: null };
      return (
        hasEnded(record.status) && {
          errors: hasFailed(record.status) ? [record.status, ...errorsOf(record.errors)] : null,
        }
      );
    });
  for (let attempt = 1; ; attempt++) {
    say("Having the workspace discover its resources.");
    await arm.perform({
      kind: "workspace.refreshRecommendations",
      method: "POST",
      url: chaosUrl(arm, `${id}/refreshRecommendations`),
    });
    const errors = (await failureOf("discoveries")).errors ?? (await failureOf("evaluations")).errors;
    if (!errors) return;
    if (attempt === 3) throw new Error(`The workspace's discovery ended as ${errors.join(": ")}`);
    await arm.pause(undefined, 6 * arm.site.paceMs);
  }
}
