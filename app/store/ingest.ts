import { desc, eq, sql } from "drizzle-orm";
import { endsRun, firstBreak, type RunEvent } from "../core/events.ts";
import { closeRun } from "./close.ts";
import { isHolder } from "./holder.ts";
import { readRun } from "./runs.ts";
import { lateEvents, type RunRow, runs } from "./schema.ts";
import { type Call, Denial, notFound, type Store } from "./store.ts";
import { audited } from "./write.ts";

/** Where a run's chain stands. */
type Tip = Pick<RunRow, "id" | "attempt" | "holder" | "acknowledged" | "head" | "finished_at">;

// Plain SQL, as every live run comes this way five times a second.
const READ_TIP = "select id, attempt, holder, acknowledged, head, finished_at from runs where id = ?";
const ADVANCE = `update runs set acknowledged = ?, head = ?
  where id = ? and attempt = ? and acknowledged = ? and finished_at is null and holds_lock = 1`;
const APPEND = "insert into events (run_id, seq, body) select ?, ? + key, value from json_each(?) where changes() > 0";

/** Stores each event once and in order, and returns the highest number up to which all are stored. */
export async function ingest(call: Call, id: string, attempt: number, events: RunEvent[]): Promise<number> {
  // Evidence that arrives before anyone has noticed the end of its lease is still welcome.
  const run = (await call.client.execute({ sql: READ_TIP, args: [id] })).rows[0] as Tip | undefined;
  if (!run) throw notFound("run", id);
  const holds = isHolder(call, run, attempt);
  if (!holds && (attempt > run.attempt || (attempt === run.attempt && run.holder !== null))) {
    throw new Denial(409, "stale", `Attempt ${attempt} of ${id} was never this runner's. Claim a job first.`);
  }
  const fresh = holds ? events.filter(({ seq }) => seq > run.acknowledged) : events;
  const last = fresh.at(-1);
  if (!last) return holds ? run.acknowledged : 0;
  if (!holds || run.finished_at !== null) return keepLate(call, id, attempt, fresh, holds);
  // A gap: the reply says where to send from.
  if (fresh[0]?.seq !== run.acknowledged + 1) return run.acknowledged;

  const broken =
    firstBreak(run.head, fresh, run.acknowledged + 1) ??
    fresh.find((event) => endsRun(event) && (event !== last || event.type === "run.lost"))?.seq;
  if (broken !== undefined) {
    throw new Denial(422, "broken-chain", `Event ${broken} of ${id} does not follow from those before it.`);
  }
  const stored = endsRun(last) ? await finish(call, run, fresh, last) : await append(call, run, fresh, last);
  // If not, a twin of this request or the end of the lease came first.
  return stored ? last.seq : ingest(call, id, attempt, events);
}

async function append({ client, signals }: Store, tip: Tip, events: RunEvent[], last: RunEvent): Promise<boolean> {
  const { id, attempt, acknowledged } = tip;
  const [advanced] = await client.batch([
    { sql: ADVANCE, args: [last.seq, last.hash, id, attempt, acknowledged] },
    { sql: APPEND, args: [id, acknowledged + 1, JSON.stringify(events)] },
  ]);
  signals.notify(id);
  return advanced?.rowsAffected === 1;
}

/** The tip that was checked stands in the guard, whatever the run has become since. */
async function finish(store: Store, tip: Tip, events: RunEvent[], last: RunEvent): Promise<boolean> {
  return closeRun(store, { ...(await readRun(store, tip.id)), ...tip }, events, { acknowledged: last.seq });
}

/** The verdict stands. All that a late event can change is the lock, once its holder shows that the undo was played. */
async function keepLate(call: Call, id: string, attempt: number, events: RunEvent[], holds: boolean): Promise<number> {
  const { db } = call;
  const undone = holds && events.some(({ type }) => type === "run.finished") ? 1 : 0;
  await db.batch([
    db.run(sql`
      insert or ignore into late_events (run_id, attempt, seq, body)
      select ${id}, ${attempt}, value ->> 'seq', value from json_each(${JSON.stringify(events)})`),
    db.update(runs).set({ holds_lock: false }).where(sql`${undone} and id = ${id} and holds_lock = 1`),
    audited(call, call.actor.name, { action: "lock.released", subject: id }),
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
