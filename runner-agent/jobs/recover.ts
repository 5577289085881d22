import { rmSync } from "node:fs";
import { endsRun } from "../../app/core/events.ts";
import type { ControlPlane } from "./client.ts";
import { abandoned, takeOver, watch } from "./custody.ts";
import { attach, openLedgerFile, type SessionState } from "./session.ts";

/** Orphans get less time than a live runner's children: nobody waits for their results, and a fault may be on. */
const ORPHAN_GRACE_MS = 1_000;

/**
 * Finishes the session of a dead owner: ends its children, plays its ledger and closes its run. Events that cannot be
 * delivered to `plane`, or belong to another, stay on disk for a later start.
 */
export async function recover(
  folder: string,
  plane: ControlPlane | null,
  giveUp: AbortSignal,
  { watched = false } = {},
): Promise<SessionState | null> {
  const custody = takeOver(folder);
  if (!custody) return null;
  const journal = openLedgerFile(custody);
  const [first] = journal.earlier;
  if (!first || !("state" in first)) {
    journal.close();
    rmSync(custody, { recursive: true, force: true });
    return null;
  }
  const { state } = first;
  const session = attach(custody, state, journal, { plane: plane?.server === state.server ? plane : null, giveUp });
  if (!session.spooled.some(endsRun)) {
    const error = { stage: "run", type: "runner-died", message: "The runner died, and its undo ledger was played." };
    const dismissWatchdog = watched ? watch(custody) : undefined;
    try {
      session.context.emit("run.failed", { error, refused: false, exit_code: 1, fields: {} });
    } finally {
      const cleanup = await session.cleanUp("SIGTERM", ORPHAN_GRACE_MS).finally(dismissWatchdog);
      session.context.emit("run.finished", { cleanup });
    }
  }
  await session.close().catch(() => {});
  return state;
}

/**
 * For the case that the watchdog died with its runner, as in a power cut, or could not deliver.
 * The undo is watched in turn, as this process may be killed in the middle of it.
 */
export async function recoverAbandoned(plane: ControlPlane, giveUp: AbortSignal): Promise<void> {
  await Promise.all(abandoned().map((folder) => recover(folder, plane, giveUp, { watched: true })));
}
