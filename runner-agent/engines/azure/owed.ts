import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { messageOf, Refusal } from "../../../app/core/errors.ts";
import { hashOf } from "../../../app/core/hash.ts";
import { inside } from "../../../app/core/kinds/azure/resource-id.ts";
import type { Cleanup } from "../../../app/core/outcome.ts";
import { homeFolder } from "../../paths.ts";
import type { GatherInput, Ledger } from "../engine.ts";
import { Arm } from "./arm.ts";
import { closeSession, withPausingHost } from "./host.ts";
import type { Site } from "./site.ts";
import { direct } from "./transport.ts";
import { byHand, Debt, settle } from "./undo.ts";

// Under a host, scoping exits at every call, and a pause is no ending: its clean-up is among the calls to come. What it
// holds meanwhile is written down here, for a later scope to remove if this one is never taken up again.

/** A paused scope of another file may be somebody's work in progress for this long. */
const IDLE_MS = 60 * 60_000;

/** `key` names the host's session, and `file` the study file. */
const Owed = z.object({ key: z.string(), file: z.string(), description: z.string(), debt: Debt });

const folder = () => join(homeFolder(), "azure", "owed");

/** Roles come before the configuration, which has the record of them. */
function readOwed() {
  const names = existsSync(folder()) ? readdirSync(folder()).sort().reverse() : [];
  return names.flatMap((name) => {
    const path = join(folder(), name);
    const owed = readEntry(path);
    return owed ? { ...owed, path, idle: Date.now() - statSync(path).mtimeMs > IDLE_MS } : [];
  });
}

/** Another scope may be writing or removing it. */
function readEntry(path: string) {
  try {
    return Owed.parse(JSON.parse(readFileSync(path, "utf8")));
  } catch {
    return null;
  }
}

/** Forgets a debt once it is paid, or has been reported as residue. A pause leaves it standing. */
async function pay(path: string, description: string, job?: () => Promise<unknown>): Promise<void> {
  try {
    await job?.();
  } catch (error) {
    if (error instanceof Refusal) throw error;
    rmSync(path, { force: true });
    const message = `Scoping could not undo: ${description}. ${messageOf(error)}`;
    throw new Refusal({ stage: "scope", type: "residue", message });
  }
  rmSync(path, { force: true });
}

export function pausingLedger(key: string, file: string): Ledger {
  return {
    record(description, undo) {
      const debt = Debt.parse(undo.type === "engine" && undo.data);
      const path = join(folder(), `${key}-${debt.thing.type}.json`);
      mkdirSync(folder(), { recursive: true, mode: 0o700 });
      writeFileSync(path, JSON.stringify({ key, file, description, debt }), { flush: true });
      return {
        play: (inPlace) => pay(path, description, inPlace).then(() => ({ ok: true })),
        update() {},
        discard() {},
      };
    },
  };
}

/** What a paused scope holds in Azure, as its report gives it. */
export function heldBy(key: string, arm: Arm): Cleanup["items"] {
  return readOwed()
    .filter((owed) => owed.key === key)
    .map(({ description, debt }) => ({
      description,
      status: "unknown",
      message: `It goes when this file is scoped to its end. By hand: ${byHand(arm, debt)}`,
    }));
}

/** Removes what paused scopes left in this workspace. `key` is the session that is being taken up, if there is one. */
export async function settleAbandoned(site: Site, workspaceId: string, key: string | null, input: GatherInput) {
  for (const { path, idle, file, description, debt, ...owner } of readOwed()) {
    const here = debt.site.arm === site.arm && inside(debt.configuration, workspaceId);
    if (!here || owner.key === key || !(idle || file === input.path)) continue;
    input.say(`Removing what an unfinished scope left: ${description}.`);
    closeSession(owner.key);
    await pay(path, description, () =>
      key === null
        ? settle(new Arm(site, direct(site), input.signal), debt)
        : withPausingHost(hashOf(debt), ({ transport }) => settle(new Arm(site, transport, input.signal), debt)),
    );
  }
}
