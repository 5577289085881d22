import * as z from "zod";
import { messageOf } from "../../../app/core/errors.ts";
import { Grants } from "../../../app/core/kinds/azure/discovery.ts";
import { formatGrants } from "../../../app/core/kinds/azure/phrases.ts";
import { nameOf, same, sortedSet } from "../../../app/core/kinds/azure/resource-id.ts";
import { quote } from "../../process/shell.ts";
import type { Ledger, LedgerEntry } from "../engine.ts";
import type { Arm } from "./arm.ts";
import { chaosUrl, deleteConfiguration } from "./configuration.ts";
import { Unanswered } from "./exchange.ts";
import { hasEnded } from "./failure.ts";
import { latestFix, rolesOf } from "./permissions.ts";
import { assignmentsOf, revoke } from "./roles.ts";
import { confirmEnded, endRun, runsPath } from "./runs.ts";
import { Site } from "./site.ts";

const Thing = z.discriminatedUnion("type", [
  z.object({ type: z.literal("configuration") }),
  /** `before` holds the assignments that were there already, and are not ours to remove. */
  z.object({ type: z.literal("roles"), grants: Grants, before: z.array(z.string()) }),
  z.object({ type: z.literal("run") }),
]);
type Thing = z.output<typeof Thing>;

/** A ledger entry: all that a process with no memory of the run needs. */
export const Debt = z.object({
  site: Site,
  configuration: z.string(),
  thing: Thing,
  /** Set while a run of the configuration may be active. Its id is null until Azure has given it. */
  live: z.object({ id: z.string().nullable() }).nullable(),
});
export type Debt = z.output<typeof Debt>;

/** Removes one thing and reads back that it is gone. Otherwise throws, with the way to do it by hand. */
export async function settle(arm: Arm, { configuration, thing, live }: Debt) {
  try {
    if (thing.type === "run") return live && (await endRun(arm, configuration, live.id));
    if (live) await confirmEnded(arm, configuration, live.id);
    await (thing.type === "roles" ? revokeGrants(arm, configuration, thing) : deleteConfiguration(arm, configuration));
    return null;
  } catch (error) {
    if (error instanceof Unanswered) throw error;
    throw new Error(`${messageOf(error)} By hand: ${byHand(arm, { configuration, thing, live })}`);
  }
}

export function byHand(arm: Arm, { configuration, thing, live }: Omit<Debt, "site">): string {
  const rest = (method: string, path: string) => `az rest --method ${method} --url ${quote(chaosUrl(arm, path))}`;
  if (thing.type === "configuration") return rest("delete", configuration);
  if (thing.type === "roles") {
    return thing.grants.roles
      .map(
        ({ principal, role, scope }) =>
          `az role assignment delete --assignee ${quote(principal)} --role ${quote(role)} --scope ${quote(scope)}`,
      )
      .join("; ");
  }
  const cancel = rest("post", `${runsPath(configuration)}/${live?.id ?? "RUN_ID"}/cancel`);
  return live?.id ? cancel : `find its id with ${rest("get", runsPath(configuration))}, then ${cancel}`;
}

async function revokeGrants(
  arm: Arm,
  configuration: string,
  { grants, before }: Extract<Thing, { type: "roles" }>,
): Promise<void> {
  // A fix that is still at work would grant again behind us.
  const { fix } = await arm.poll("the grants to finish", async () => {
    const latest = await latestFix(arm, configuration);
    return (!latest || hasEnded(latest.state)) && { fix: latest?.whatIfMode === false ? latest : null };
  });
  const named = fix?.roleAssignments.flatMap((each) =>
    same(each.status, "Succeeded") ? (each.roleAssignmentId?.toLowerCase() ?? []) : [],
  );
  const listed = await assignmentsOf(arm, [...grants.roles, ...(fix ? rolesOf(fix) : [])]);
  const ours = sortedSet([...(named ?? []).filter((id) => id.startsWith("/")), ...listed]).filter(
    (id) => !before.includes(id),
  );
  for (const id of ours) await revoke(arm, id);
  const counted = fix?.roleAssignments.length === 0 ? (fix.summary?.succeeded ?? 0) : 0;
  if (counted > ours.length)
    throw new Error(
      `Azure counted ${counted} granted, named none, and ${ours.length} were found. Look at wider scopes.`,
    );
}

/** What is owed to Azure for one configuration. Each thing is entered in the ledger before it is made. */
export class Holdings {
  private readonly held: { thing: Thing; entry: LedgerEntry }[] = [];
  private live: Debt["live"] = null;

  constructor(
    private readonly site: Site,
    private readonly ledger: Ledger,
    readonly configuration: string,
  ) {}

  debt(thing: Thing): Debt {
    return { site: this.site, configuration: this.configuration, thing, live: this.live };
  }

  enter(thing: Thing): LedgerEntry {
    const name = nameOf(this.configuration);
    const description =
      thing.type === "roles"
        ? `roles ${formatGrants(thing.grants).join("; ")}`
        : thing.type === "run"
          ? `run of ${name}`
          : `configuration ${name}`;
    const entry = this.ledger.record(description, { type: "engine", data: this.debt(thing) });
    this.held.push({ thing, entry });
    return entry;
  }

  /** Deleting the configuration or the roles under a live run would tear it down half done, so every entry is told. */
  setLive(live: Debt["live"]): void {
    this.live = live;
    for (const { thing, entry } of this.held) entry.update({ type: "engine", data: this.debt(thing) });
  }

  /** Plays every entry now, last first, with a client that already holds its token. */
  async release(arm: Arm): Promise<void> {
    for (const { thing, entry } of this.held.toReversed())
      await entry.play(async () => void (await settle(arm.under(), this.debt(thing))));
  }
}
