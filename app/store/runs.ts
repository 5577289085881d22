import { and, desc, eq, sql } from "drizzle-orm";
import type { Interruption } from "../core/outcome.ts";
import { isOverdue, settle, settleOverdue } from "./leases.ts";
import { type Paging, pastCursor } from "./page.ts";
import { type RunRow, runs } from "./schema.ts";
import { type Call, notFound, type Store } from "./store.ts";
import { write } from "./write.ts";

/** The run as it is stored, even if its lease has run out. */
export async function readRun({ db }: Store, id: string): Promise<RunRow> {
  const [run] = await db.select().from(runs).where(eq(runs.id, id));
  if (!run) throw notFound("run", id);
  return run;
}

export async function getRun(store: Store, id: string): Promise<RunRow> {
  const run = await readRun(store, id);
  if (!isOverdue(run)) return run;
  await settle(store, run);
  return readRun(store, id);
}

export async function listRuns(
  store: Store,
  query: Paging & { study_id?: string; name?: string; status?: RunRow["status"] },
) {
  const { study_id, name, status } = query;
  await settleOverdue(store);
  // Written out, as SQLite uses a partial index only for a condition that it can read in the query.
  const indexed = status === "lost" ? sql`status = 'lost'` : sql`finished_at is null`;
  return store.db
    .select()
    .from(runs)
    .where(
      and(
        pastCursor(runs.n, query),
        study_id ? eq(runs.study_id, study_id) : undefined,
        name ? eq(runs.name, name) : undefined,
        status && eq(runs.status, status),
        status && status !== "finished" ? indexed : undefined,
      ),
    )
    .orderBy(desc(runs.n))
    .limit(query.limit + 1);
}

/** A started run is `stopping` until its runner confirms. Any other falls due at once, and is closed here. */
export const stopping = (stop: Interruption) => ({
  status: "stopping" as const,
  stop,
  lease_until: sql`iif(started_at is null, 0, lease_until)`,
});

export const STOPPABLE = sql`finished_at is null and stop is null`;

export async function cancelRun(call: Call, id: string, reason: string | null): Promise<RunRow> {
  await write(
    call,
    { action: "run.cancelled", subject: id, detail: { reason } },
    call.db
      .update(runs)
      .set(stopping({ kind: "cancel", name: call.actor.name, reason }))
      .where(and(eq(runs.id, id), STOPPABLE)),
  );
  call.signals.notify("stop");
  return getRun(call, id);
}
