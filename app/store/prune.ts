import { type SQL, sql } from "drizzle-orm";
import { inForce } from "./consents.ts";
import type { Call } from "./store.ts";
import { audited } from "./write.ts";

/** Few enough that one step keeps no other writer waiting for long. */
const AT_ONCE = 200;

/** Studies that nothing recent or still to come depends on. */
const unneeded = (before: number) => sql`
  select id from studies
  where created_at < ${before}
    and id not in (select study_id from schedules)
    and not exists (select 1 from runs where study_id = studies.id
      and (finished_at is null or finished_at >= ${before} or holds_lock = 1))
    and not exists (select 1 from consents where study_id = studies.id and (
      (${inForce()} and (runs is null or used < runs))
      or (branch is not null and exists (select 1 from runs where consent_id = consents.id and study_id != studies.id))))`;

/** A study that stays keeps its latest ended run, which is its report and, for a kind that runs once, its seal. */
const oldRuns = (before: number) => sql`
  select id from runs
  where finished_at < ${before} and holds_lock = 0
    and exists (select 1 from runs as later where later.study_id = runs.study_id and later.n > runs.n
      and later.finished_at is not null)`;

export interface Pruned {
  runs: number;
  studies: number;
  /** Ask again. */
  more: boolean;
}

export async function countPrunable({ db }: Call, before: number): Promise<Pruned> {
  const [found] = await db.all<Omit<Pruned, "more">>(sql`
    select (select count(*) from (${unneeded(before)})) as studies,
      (select count(*) from (${oldRuns(before)} union select id from runs where study_id in (${unneeded(before)}))) as runs`);
  return { runs: found?.runs ?? 0, studies: found?.studies ?? 0, more: false };
}

/** One step of removing what ended before a time. The audit log is never pruned. */
export async function prune(call: Call, before: number): Promise<Pruned> {
  const { db } = call;
  const some = async (query: SQL) => (await db.all<{ id: string }>(sql`${query} limit ${AT_ONCE}`)).map(({ id }) => id);
  const among = (ids: string[]) => sql`(select value from json_each(${JSON.stringify(ids)}))`;
  const runIds = await some(oldRuns(before));
  const studyIds = runIds.length < AT_ONCE ? await some(unneeded(before)) : [];

  // A study may have been approved since it was chosen, so its removal asks again, and the rest follows what went.
  const gone = sql`(select value from ${among(studyIds)} where not exists (select 1 from studies where id = value))`;
  const doomed = sql`(select value from ${among(runIds)} union all select id from runs where study_id in ${gone})`;
  const detail = { before: new Date(before).toISOString() };
  const [studies, , , , , runs] = await db.batch([
    db.run(sql`delete from studies where id in (${unneeded(before)} and id in ${among(studyIds)})`),
    db.run(sql`delete from consents where study_id in ${gone}`),
    db.run(sql`delete from events where run_id in ${doomed}`),
    db.run(sql`delete from late_events where run_id in ${doomed}`),
    db.run(sql`delete from reports where run_id in ${doomed}`),
    db.run(sql`delete from runs where id in ${doomed}`),
    audited(call, call.actor.name, { action: "pruned", subject: null, detail }),
    db.run(sql`delete from deliveries where created_at < ${before} and next_at is null`),
    db.run(sql`delete from runners where seen_at < ${before}`),
  ]);
  return {
    runs: runs.rowsAffected,
    studies: studies.rowsAffected,
    more: Math.max(runIds.length, studyIds.length) === AT_ONCE,
  };
}
