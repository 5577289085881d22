import { gateRefusal } from "../../../app/core/errors.ts";
import type { Grants, Leg } from "../../../app/core/kinds/azure/discovery.ts";
import { few } from "../../../app/core/kinds/azure/legs.ts";
import { formatGrants, given, grantPhrase } from "../../../app/core/kinds/azure/phrases.ts";
import { same } from "../../../app/core/kinds/azure/resource-id.ts";
import type { AzureSpec } from "../../../app/core/kinds/azure/spec.ts";
import type { Arm } from "./arm.ts";
import { createConfiguration, type Validated, validate } from "./configuration.ts";
import { refusing, unlessRefusal } from "./failure.ts";
import { fixPermissions, previewedRoles, rolesOf } from "./permissions.ts";
import { assignmentsOf } from "./roles.ts";
import type { Holdings } from "./undo.ts";

/** New roles take up to five minutes to count, which is fifteen times the usual pace. */
const REVALIDATIONS = 15;

export interface Preparation {
  phrases: readonly string[];
  /** Scoping grants nothing if Azure shows its plan without the roles. */
  purpose: "scope" | "run";
  /** Sees each plan that Azure makes, before any role is granted for it. */
  check?(legs: Leg[]): void;
  onGranted(grants: Grants): void;
}

/** Pauses unless the phrase for exactly these roles was given. */
export function requireGrantPhrase(
  workspaceId: string,
  grants: Grants,
  phrases: readonly string[],
  term: string,
): void {
  const phrase = grantPhrase(workspaceId, grants);
  if (given(phrases, phrase)) return;
  const least =
    grants.missing_permissions.length > 0 ? ` A custom role needs only: ${few(grants.missing_permissions, 20)}.` : "";
  throw gateRefusal(
    "pausedForGrants",
    `The workspace's identity needs ${formatGrants(grants).join("; ")}. To grant that ${term}, repeat the command with --consent "${phrase}" as well.${least}`,
    { grant_phrase: phrase, grants },
  );
}

function invalid(message: string) {
  const hint = /not evaluated yet/i.test(message) ? " Scope with --refresh-workspace." : "";
  return gateRefusal("configurationInvalid", `The configuration did not validate. ${message}${hint}`);
}

const explain = ({ status, errors }: Validated) =>
  `Its status is ${status}. ${errors.join(" ") || "Azure gave no reason."}`;

/** Creates the configuration and has Azure plan it, granting the roles that it lacks if their phrase was given. */
export function prepare(arm: Arm, spec: AzureSpec, holdings: Holdings, preparation: Preparation) {
  const { configuration } = holdings;
  return refusing(invalid, async () => {
    holdings.enter({ type: "configuration" });
    await createConfiguration(arm, configuration, spec.configuration);
    let result = await validate(arm, configuration);
    if (same(result.status, "NoResolvedResources")) {
      throw gateRefusal(
        "scopeUnverified",
        "Azure found no resource for any leg of the scenario. Check the filters and the workspace's scopes.",
      );
    }
    if (result.legs) preparation.check?.(result.legs);

    let grants: Grants | null = null;
    if (!result.succeeded) {
      // A caller who may not preview roles still needs to hear why the validation failed.
      const preview = await fixPermissions(arm, configuration, true).catch(unlessRefusal);
      if (preview instanceof Error) throw invalid(`${explain(result)} ${preview.message}`);
      const roles = previewedRoles(preview, result, spec.workspace.live?.principals ?? []);
      grants = { roles, missing_permissions: result.missing };
      if (grants.roles.length === 0) throw invalid(explain(result));
      if (preparation.purpose === "run" || !result.legs) {
        requireGrantPhrase(spec.workspace.id, grants, preparation.phrases, `until the ${preparation.purpose} ends`);
        await grant(arm, holdings, grants);
        preparation.onGranted(grants);
        result = await revalidate(arm, configuration);
        if (result.legs) preparation.check?.(result.legs);
      }
    }
    if (!result.legs)
      throw gateRefusal("scopeUnverified", "Azure's execution plan cannot be read, so nobody can say what would run.");
    return { validation_status: result.status, legs: result.legs, grants };
  });
}

async function grant(arm: Arm, holdings: Holdings, grants: Grants): Promise<void> {
  holdings.enter({ type: "roles", grants, before: await assignmentsOf(arm, grants.roles) });
  const fix = await fixPermissions(arm, holdings.configuration, false);
  if (!same(fix.state, "Succeeded")) {
    const reasons = fix.roleAssignments.flatMap(({ error }) => error?.message ?? []);
    throw invalid(
      `Granting its roles ended as ${fix.state}. ${few(reasons)} Granting needs Owner or User Access Administrator.`,
    );
  }
  const keyOf = ({ scope, principal, role }: Grants["roles"][number]) => [scope, principal, role].join();
  const approved = new Set(grants.roles.map(keyOf));
  const beyond = formatGrants({ ...grants, roles: rolesOf(fix).filter((role) => !approved.has(keyOf(role))) });
  if (beyond.length > 0)
    throw gateRefusal(
      "scopeUnverified",
      `Azure granted more than it previewed (${few(beyond)}), so all of it is revoked. Try again.`,
    );
}

/** The validation is repeated, and never the grant. */
async function revalidate(arm: Arm, configuration: string): Promise<Validated> {
  for (let attempt = 1; ; attempt++) {
    const result = await validate(arm, configuration);
    if (result.succeeded) return result;
    if (attempt === REVALIDATIONS || result.missing.length === 0) throw invalid(explain(result));
    await arm.pause(undefined, arm.site.paceMs);
  }
}
