import { and, eq, isNull, type SQL, sql } from "drizzle-orm";
import { type ConsentRequest, termsOf } from "../core/consent.ts";
import { GATE } from "../core/errors.ts";
import { loadKind } from "../core/kinds/index.ts";
import { type ConsentRow, consents, type RunRow, type StudyRow } from "./schema.ts";
import { type Call, Denial, newId, notFound, type Store } from "./store.ts";
import { write } from "./write.ts";

/** A study, or the columns of one in an outer query. */
type Covered = Record<"id" | "standing_hash" | "author", string | SQL>;

const AT_GATE = { stage: "gate", exitCode: GATE.consent };

export const inForce = (): SQL => sql`consents.revoked_at is null and consents.expires_at > ${Date.now()}`;

/** Those given on the study itself, and standing ones given on the same plan at another commit. */
const covering = (study: Covered) => sql`consents.n in (
  select n from consents where study_id = ${study.id}
  union all select n from consents where branch is not null and plan_hash = ${study.standing_hash})`;

/** The id of the consent that the study's next run would use. A standing one is kept for last. */
export function usableConsent({ local }: Store, study: Covered, { standing = false } = {}): SQL {
  return sql`(
    select id from consents
    where ${covering(study)} and ${inForce()} and (runs is null or used < runs)
      and ${standing ? sql`type = 'standing'` : sql`type != 'extra'`}
      and ${local ? sql`1` : sql`type != 'invocation' and person != ${study.author}`}
    order by type = 'standing', expires_at limit 1)`;
}

export async function isApproved(store: Store, study: Covered): Promise<boolean> {
  return (await store.db.all(sql`select 1 where exists ${usableConsent(store, study)}`)).length > 0;
}

export function consentsOf({ db }: Store, study: Covered): Promise<ConsentRow[]> {
  return db.select().from(consents).where(covering(study)).orderBy(consents.n);
}

/** The consent that a run spent, then the further phrases that stood when it started. */
export function consentsOfRun({ db }: Store, run: RunRow): Promise<ConsentRow[]> {
  const at = run.started_at ?? run.created_at;
  const extra = sql`study_id = ${run.study_id} and type = 'extra' and created_at <= ${at} and expires_at > ${at}
    and (revoked_at is null or revoked_at > ${at})`;
  return db.select().from(consents).where(sql`id = ${run.consent_id} or (${extra})`).orderBy(sql`type = 'extra', n`);
}

export async function giveConsent(call: Call, study: StudyRow, request: ConsentRequest): Promise<ConsentRow> {
  const person = call.actor.name;
  if (request.invocation && !call.local) {
    const message = "A server takes no invocation as consent. Ask an approver to run `shakedown approve`.";
    throw new Denial(403, "consent", message, AT_GATE);
  }
  if (person === study.author && !call.local) {
    const message = `Nobody approves a study that they wrote, and ${person} wrote this one. Ask another approver.`;
    throw new Denial(403, "consent", message, AT_GATE);
  }
  const { expires_in_ms, ...terms } = termsOf(await loadKind(study.kind), { ...study, ...study.shown }, request);
  const [id, now] = [newId("con", call), Date.now()];
  const plan_hash = terms.type === "standing" ? study.standing_hash : study.plan_hash;
  const { type, branch, runs } = terms;
  const until = new Date(now + expires_in_ms).toISOString();
  const row = { ...terms, id, plan_hash, expires_at: now + expires_in_ms };
  await write(
    call,
    {
      action: "consent.given",
      subject: study.id,
      detail: { consent_id: id, type, plan_hash, branch, runs, expires_at: until },
    },
    call.db
      .insert(consents)
      .values({ ...row, study_id: study.id, person, created_at: now })
      .onConflictDoNothing(),
  );
  const [consent] = await call.db.select().from(consents).where(eq(consents.id, id));
  if (!consent) throw notFound("consent", id, `show ${study.id}`);
  return consent;
}

/** Revokes one consent or, without an id, all that cover the study. A queued run is then refused at its start. */
export async function revokeConsents(call: Call, study: StudyRow, id?: string): Promise<ConsentRow[]> {
  await write(
    call,
    { action: "consent.revoked", subject: study.id, detail: { id: id ?? "all" } },
    call.db
      .update(consents)
      .set({ revoked_at: Date.now() })
      .where(and(covering(study), isNull(consents.revoked_at), id ? eq(consents.id, id) : undefined)),
  );
  const revoked = (await consentsOf(call, study)).filter((consent) => !id || consent.id === id);
  if (id && revoked.length === 0) throw notFound("consent", id, `show ${study.id}`);
  return revoked;
}

/** Says why no consent lets the study run. */
export async function missingConsent(call: Call, study: StudyRow, { standing = false } = {}): Promise<Denial> {
  const given = await consentsOf(call, study);
  const last = given.findLast(({ type }) => (standing ? type === "standing" : type !== "extra"));
  let cause = `It has no ${standing ? "standing " : ""}consent`;
  if (last?.revoked_at) cause = "Its consent was revoked";
  else if (last && last.expires_at <= Date.now()) cause = "Its consent has expired";
  else if (last && last.used === last.runs) cause = "Its consent is used up";
  const who = call.local ? "Read its plan, then run" : `An approver other than ${study.author} must run`;
  const command = `shakedown approve ${study.id} --consent PHRASE${standing ? " --branch BRANCH" : ""}`;
  const { id: study_id, kind, plan_hash, shown } = study;
  return new Denial(409, "consent", `${study.id} cannot run. ${cause}. ${who} \`${command}\`.`, {
    ...AT_GATE,
    fields: { study_id, kind, plan_hash, consent_phrase: shown.consent_phrase },
  });
}
