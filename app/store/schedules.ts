import { and, eq, lte, sql } from "drizzle-orm";
import { messageOf, Refusal } from "../core/errors.ts";
import { sha256 } from "../core/hash.ts";
import { missingConsent, usableConsent } from "./consents.ts";
import { queueRun } from "./queue.ts";
import { type StudyRow, schedules } from "./schema.ts";
import { type Call, Denial, newId, notFound, type Store } from "./store.ts";
import { getStudy } from "./studies.ts";
import { write } from "./write.ts";

export type ScheduleRow = typeof schedules.$inferSelect;
type Timing = Pick<ScheduleRow, "cron" | "timezone">;

async function nextTime({ cron, timezone }: Timing): Promise<number | null> {
  const { Cron } = await import("croner");
  return new Cron(cron, { timezone, mode: "5-part" }).nextRun()?.getTime() ?? null;
}

async function firstTime(timing: Timing): Promise<number> {
  const refuse = (cause: string) => {
    const advice = 'Write five fields, such as "0 9 * * 1-5", and a zone such as Europe/Paris.';
    return new Denial(
      422,
      "bad-schedule",
      `"${timing.cron}" in ${timing.timezone} is no schedule (${cause}). ${advice}`,
    );
  };
  const next = await nextTime(timing).catch((error) => Promise.reject(refuse(messageOf(error))));
  if (next === null) throw refuse("that time never comes");
  return next;
}

export async function createSchedule(call: Call, study: StudyRow, timing: Timing): Promise<ScheduleRow> {
  if (study.plan.source.type === "local") {
    throw new Denial(409, "local-study", `A server runs schedules. Scope the file of ${study.id} again with --server.`);
  }
  const [id, next_at] = [newId("sch", call), await firstTime(timing)];
  await write(
    call,
    { action: "schedule.created", subject: id, detail: { study_id: study.id, ...timing } },
    call.db.run(sql`
      insert or ignore into schedules (id, created_at, study_id, cron, timezone, person, next_at)
      select ${id}, ${Date.now()}, ${study.id}, ${timing.cron}, ${timing.timezone}, ${call.actor.name}, ${next_at}
      where ${usableConsent({ ...call, local: false }, study, { standing: true })} is not null`),
  );
  const [row] = await call.db.select().from(schedules).where(eq(schedules.id, id));
  if (!row) throw await missingConsent(call, study, { standing: true });
  return row;
}

export async function deleteSchedule(call: Call, id: string): Promise<void> {
  const deed = { action: "schedule.deleted", subject: id };
  if (await write(call, deed, call.db.delete(schedules).where(eq(schedules.id, id)))) return;
  throw notFound("schedule", id, "schedule list");
}

/** Queues a run for each schedule that is due. Times that were missed while no server ran count as one. */
export async function fireSchedules(store: Store, limit: number): Promise<void> {
  const { db } = store;
  const due = db.select().from(schedules).where(lte(schedules.next_at, Date.now())).orderBy(schedules.next_at);
  for (const schedule of await due.limit(limit)) {
    await db
      .update(schedules)
      .set({ ...(await fire(store, schedule)), next_at: await nextTime(schedule) })
      .where(and(eq(schedules.id, schedule.id), eq(schedules.next_at, schedule.next_at ?? 0)));
  }
}

async function fire(store: Store, { id, next_at, study_id, last_run_id }: ScheduleRow): Promise<Partial<ScheduleRow>> {
  const going = await store.db.all(sql`select 1 from runs where id = ${last_run_id} and finished_at is null`);
  if (going.length > 0) return { last_error: `Skipped, as ${last_run_id} had not ended.` };
  // Every server that finds it due makes the same request, so one run is queued.
  const key = sha256(`${id} ${next_at}`);
  const call: Call = { ...store, actor: { name: id, role: "author" }, request: { key, hash: key, done: false } };
  try {
    return {
      last_run_id: (await queueRun(call, await getStudy(store, study_id), { standing: true })).id,
      last_error: null,
    };
  } catch (error) {
    if (error instanceof Refusal) return { last_error: error.message };
    throw error;
  }
}
