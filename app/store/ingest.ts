import { desc, eq, sql } from "drizzle-orm";
import { endsRun, firstBreak, type RunEvent } from "../core/events.ts";
import { appended, unchanged } from "./chain.ts";
import { closeRun } from "./close.ts";
import { isHolder } from "./holder.ts";
import { readRun } from "./runs.ts";
import { lateEvents, type RunRow, runs } from "./schema.ts";
import { type Call, Denial, type Store } from "./store.ts";
import { audited } from "./write.ts";

/** Stores each event once and in order, and returns the highest number up to which all are stored. */
export async function ingest(call: Call, id: string, attempt: number, events: RunEvent[]): Promise<number> {
  // Evidence that arrives before anyone has noticed the end of its lease is still welcome.
  const run = await readRun(call, id);
  const holds = isHolder(call, run, attempt);
  if (!holds && (attempt > run.attempt || (attempt === run.attempt && run.holder !== null))) {
    throw new Denial(409, "stale", `Attempt ${attempt} of ${id} was never this runner's. Claim a job first.`);
  }
  const fresh = holds ? events.filter(({ seq }) => seq > run.acknowledged) : events;
  const last = fresh.at(-1);
  if (!last) return holds ? run.acknowledged : 0;
  if (!holds || run.finished_at !== null) return keepLate(call, run, attempt, fresh);
  // A gap: the reply says where to send from.
  if (fresh[0]?.seq !== run.acknowledged + 1) return run.acknowledged;

  const broken =
    firstBreak(run.head, fresh, run.acknowledged + 1) ??
    fresh.find((event) => endsRun(event) && (event !== last || event.type === "run.lost"))?.seq;
  if (broken !== undefined) {
    throw new Denial(422, "broken-chain", `Event ${broken} of ${id} does not follow from those before it.`);
  }
  const stored = endsRun(last)
    ? await closeRun(call, run, fresh, { acknowledged: last.seq })
    : await append(call, run, fresh, last);
  // If not, a twin of this request or the end of the lease came first.
  return stored ? last.seq : ingest(call, id, attempt, events);
}

async function append(call: Call, run: RunRow, events: RunEvent[], last: RunEvent): Promise<boolean> {
  const guard = sql`${unchanged(run)} and runs.holds_lock = 1`;
  const [inserted] = await call.db.batch([
    appended(call, run, events, guard),
    call.db.update(runs).set({ acknowledged: last.seq, head: last.hash }).where(guard),
  ]);
  call.signals.notify(run.id);
  return inserted.rowsAffected > 0;
}

/** The verdict stands. All that a late event can change is the lock, once it shows that the undo was played. */
async function keepLate(call: Call, run: RunRow, attempt: number, events: RunEvent[]): Promise<number> {
  const { db } = call;
  const undone = events.some(({ type }) => type === "run.finished") ? 1 : 0;
  await db.batch([
    db.run(sql`
      insert or ignore into late_events (run_id, attempt, seq, body)
      select ${run.id}, ${attempt}, value ->> 'seq', value from json_each(${JSON.stringify(events)})`),
    db
      .update(runs)
      .set({ holds_lock: false })
      .where(sql`${undone} and id = ${run.id} and attempt = ${attempt} and status = 'lost' and holds_lock = 1`),
    audited(call, call.actor.name, { action: "lock.released", subject: run.id, detail: { lock: run.lock } }),
  ]);
  if (undone) call.signals.notify("queue");
  return Math.max(...events.map(({ seq }) => seq));
}

export async function lateEventsOf({ db }: Store, id: string, limit: number) {
  const rows = await db
    .select()
    .from(lateEvents)
    .where(eq(lateEvents.run_id, id))
    .orderBy(desc(lateEvents.attempt), desc(lateEvents.seq))
    .limit(limit);
  return rows.reverse().map(({ attempt, body }) => ({ attempt, ...(JSON.parse(body) as RunEvent) }));
}
