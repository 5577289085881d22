import { and, desc, eq, inArray, sql } from "drizzle-orm";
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
      .values({ ...row, shown, plan })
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

export async function listStudies({ db }: Store, query: Paging & { kind?: StudyRow["kind"]; name?: string }) {
  const { n, id, kind, name, author, created_at, plan_hash } = studies;
  const latest = sql<number | null>`(select max(runs.n) from runs where runs.study_id = studies.id)`;
  const rows = await db
    .select({ n, id, kind, name, author, created_at, plan_hash, latest })
    .from(studies)
    .where(and(pastCursor(n, query), query.kind && eq(kind, query.kind), query.name ? eq(name, query.name) : undefined))
    .orderBy(desc(n))
    .limit(query.limit + 1);
  const wanted = rows.flatMap((row) => row.latest ?? []);
  const found = new Map((await db.select().from(runs).where(inArray(runs.n, wanted))).map((run) => [run.n, run]));
  return rows.map((row) => ({ ...row, latest: found.get(row.latest ?? 0) }));
}
