import { lt, sql } from "drizzle-orm";
import { LEASE_MS } from "../core/protocol.ts";
import { type Closing, closeRun, closingEvents, NOTHING_TO_UNDO, unchanged } from "./close.ts";
import { type RunRow, runs } from "./schema.ts";
import type { Store } from "./store.ts";

export const isOverdue = (run: RunRow): boolean => run.lease_until !== null && run.lease_until < Date.now();

/** Deals with a run whose lease is over. One that never started goes back in the queue; one that did is never rerun. */
export async function settle(store: Store, run: RunRow): Promise<void> {
  const guard = sql`${unchanged(run)} and runs.status = ${run.status} and runs.lease_until < ${Date.now()}`;
  const close = (...facts: Closing[]) => closeRun(store, run, closingEvents(run, ...facts), { guard });

  if (run.started_at !== null) {
    await close(["run.lost", { reason: `the runner ${run.runner} was not heard from for ${LEASE_MS / 1000} s.` }]);
  } else if (run.stop) {
    await close(["run.interrupted", run.stop], NOTHING_TO_UNDO);
  } else if (run.local || run.acknowledged > 0) {
    const error = {
      stage: "start",
      type: "abandoned",
      message: "its runner went away before the start. Run it again.",
    };
    await close(["run.failed", { error, refused: false, exit_code: 1, fields: {} }], NOTHING_TO_UNDO);
  } else {
    const unclaimed = { claim_id: null, holder: null, runner_id: null, runner: null, lease_until: null };
    await store.db
      .update(runs)
      .set({ ...unclaimed, holds_lock: false })
      .where(guard);
    store.signals.notify("queue");
  }
}

export async function settleOverdue(store: Store): Promise<void> {
  const overdue = await store.db.select().from(runs).where(lt(runs.lease_until, Date.now())).limit(store.settleAtOnce);
  for (const run of overdue) await settle(store, run);
}
