import { desc, isNull, sql } from "drizzle-orm";
import type { Paging } from "./page.ts";
import { runs, studies } from "./schema.ts";
import type { Store } from "./store.ts";
import { listStudies } from "./studies.ts";

/** The newest study of each name. It hops from name to name in the index, so the work does not grow with history. */
const NEWEST = sql`${studies.n} in (
  with recursive names (each) as (
    select min(name) from studies
    union all select (select min(name) from studies where name > each) from names where each is not null)
  select (select max(n) from studies where name = each) from names)`;

/** A page of names, each with its newest study and its latest `depth` ended runs, and the runs that have not ended. */
export async function overview(store: Store, query: Paging, depth: number) {
  const { db } = store;
  const newest = await listStudies(store, { ...query, where: NEWEST });
  const latestOfEach = sql`${runs.n} in (
    select ended.n from json_each(${JSON.stringify(newest.map(({ name }) => name))}) as names
    cross join runs as ended on ended.n in (
      select n from runs where name = names.value and finished_at is not null order by n desc limit ${depth}))`;
  const [ended, active] = await db.batch([
    db.select().from(runs).where(latestOfEach).orderBy(desc(runs.n)),
    db.select().from(runs).where(isNull(runs.finished_at)).orderBy(desc(runs.n)),
  ]);
  return {
    names: newest.map((study) => ({ ...study, history: ended.filter(({ name }) => name === study.name) })),
    active,
  };
}
