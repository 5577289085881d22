import { and, desc, eq, inArray, type SQL, sql } from "drizzle-orm";
import { standingHash } from "../core/plan.ts";
import type { Scope } from "../core/scope.ts";
import { usableConsent } from "./consents.ts";
import { type Paging, pastCursor } from "./page.ts";
import { runs, type StudyRow, studies } from "./schema.ts";
import { type Call, newId, notFound, type Store } from "./store.ts";
import { announced, write } from "./write.ts";

export async function createStudy(call: Call, { plan, plan_hash, ...shown }: Scope, path: string | null) {
  const { kind, name } = plan;
  const [id, author] = [newId("st", call), call.actor.name];
  const row = { id, created_at: Date.now(), kind, name, author, plan_hash, standing_hash: standingHash(plan), path };
  const unapproved = sql`not exists ${usableConsent(call, row)}`;
  await write(
    call,
    { action: "study.created", subject: id, detail: { name, plan_hash } },
    call.db
      .insert(studies)
      .values({ ...row, source: plan.source, shown, plan })
      .onConflictDoNothing(),
    ...(call.local ? [] : [announced(call, "consent.wanted", { study_id: id, name, author, plan_hash }, unapproved)]),
  );
  call.signals.notify("outbox");
  return getStudy(call, id);
}

export async function getStudy({ db }: Store, id: string): Promise<StudyRow> {
  const [study] = await db.select().from(studies).where(eq(studies.id, id));
  if (!study) throw notFound("study", id);
  return study;
}

/** The study that an approver of this one may remember: the latest of its name that was approved with another plan. */
export async function previousApproved({ db }: Store, { n, name, plan_hash }: StudyRow): Promise<string | null> {
  const [found] = await db.all<{ id: string }>(sql`
    select id from studies
    where name = ${name} and n < ${n} and plan_hash != ${plan_hash}
      and exists (select 1 from consents where study_id = studies.id and type != 'extra' and revoked_at is null)
    order by n desc limit 1`);
  return found?.id ?? null;
}

export async function listStudies(
  store: Store,
  query: Paging & { kind?: StudyRow["kind"]; name?: string; where?: SQL },
) {
  const { db } = store;
  const { n, id, kind, name, author, created_at, plan_hash, source } = studies;
  const latest = sql<number | null>`(select max(runs.n) from runs where runs.study_id = studies.id)`;
  const each = { id: sql`studies.id`, standing_hash: sql`studies.standing_hash`, author: sql`studies.author` };
  const approved = sql`exists ${usableConsent(store, each)}`.mapWith(Boolean);
  const rows = await db
    .select({ n, id, kind, name, author, created_at, plan_hash, source, latest, approved })
    .from(studies)
    .where(
      and(
        pastCursor(n, query),
        query.where,
        query.kind && eq(kind, query.kind),
        query.name ? eq(name, query.name) : undefined,
      ),
    )
    .orderBy(desc(n))
    .limit(query.limit + 1);
  const wanted = rows.flatMap((row) => row.latest ?? []);
  const found = new Map((await db.select().from(runs).where(inArray(runs.n, wanted))).map((run) => [run.n, run]));
  return rows.map((row) => ({ ...row, latest: found.get(row.latest ?? 0) }));
}
