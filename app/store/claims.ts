import { and, eq, type SQL, sql } from "drizzle-orm";
import type * as z from "zod";
import { type ClaimRequest, type Job, LEASE_MS } from "../core/protocol.ts";
import { inForce } from "./consents.ts";
import { NOT_HALTED } from "./halt.ts";
import { settleOverdue } from "./leases.ts";
import { readRun } from "./runs.ts";
import { consents, runners, runs, studies } from "./schema.ts";
import type { Call } from "./store.ts";

type Claim = z.output<typeof ClaimRequest>;

/** The oldest run that this runner may take now. A local run is taken only by name, and needs no labels. */
function candidate({ local }: Call, { runner, run_id }: Claim): SQL {
  const labelled = sql`not exists (select 1 from json_each(queued.runs_on)
    where value not in (select value from json_each(${JSON.stringify(runner.labels)})))`;
  return sql`
    select n from runs as queued
    where finished_at is null and status = 'queued' and claim_id is null and ${NOT_HALTED}
      and ${run_id ? sql`id = ${run_id}` : sql`1`}
      and ${local && run_id ? sql`local = 1` : sql`local = 0 and ${labelled}`}
      and kind in (select value from json_each(${JSON.stringify(runner.kinds)}))
      and not exists (select 1 from runs as other where other.holds_lock = 1 and other.lock = queued.lock)
    order by n limit 1`;
}

/** Takes a run unless this claim has one already. Null means that the claim is spent; undefined that nothing is free. */
async function take(call: Call, claim: Claim): Promise<Job | null | undefined> {
  const { db, actor } = call;
  const { claim_id, runner } = claim;
  const taken = { claim_id, holder: actor.name, runner_id: runner.id, runner: runner.name, holds_lock: true };
  const phrases = sql<string>`(select json_group_array(distinct phrase) from consents
    where consents.study_id = runs.study_id and type = 'extra' and ${inForce()})`;
  const [, [found]] = await db.batch([
    db
      .update(runs)
      .set({ ...taken, attempt: sql`attempt + 1`, lease_until: Date.now() + LEASE_MS })
      .where(sql`n = (${candidate(call, claim)}) and not exists (select 1 from runs where claim_id = ${claim_id})`),
    db
      .select({
        ...{ run_id: runs.id, study_id: runs.study_id, attempt: runs.attempt, seed: runs.seed },
        ...{ status: runs.status, holder: runs.holder, phrases, branch: consents.branch },
        ...{ plan: studies.plan, plan_hash: studies.plan_hash, path: studies.path },
      })
      .from(runs)
      .innerJoin(studies, eq(studies.id, runs.study_id))
      .innerJoin(consents, eq(consents.id, runs.consent_id))
      .where(eq(runs.claim_id, claim_id)),
  ]);
  if (!found) return undefined;
  const { status, holder, ...job } = found;
  if (status !== "queued" || holder !== actor.name) return null;
  return { ...job, phrases: JSON.parse(job.phrases), branch: job.plan.source.type === "git" ? job.branch : null };
}

/** Notes that the runner is there, which also keeps a local run in the queue while it waits for its lock. */
async function checkIn({ db, local }: Call, { runner, run_id }: Claim): Promise<void> {
  const now = Date.now();
  if (local && run_id) {
    const waiting = and(eq(runs.id, run_id), sql`local = 1 and status = 'queued'`);
    await db
      .update(runs)
      .set({ lease_until: now + LEASE_MS })
      .where(waiting);
    return;
  }
  const seen = { ...runner, seen_at: now };
  await db
    .insert(runners)
    .values({ ...seen, created_at: now })
    .onConflictDoUpdate({ target: runners.id, set: seen });
}

export async function claimJob(call: Call, claim: Claim, signal: AbortSignal): Promise<Job | null> {
  let looks = 0;
  const worthTaking = sql`select (${candidate(call, claim)}) as free,
    (select min(lease_until) from runs where lease_until is not null) as due`;
  const job = await call.signals.until("queue", { waitMs: claim.wait_ms, signal }, async () => {
    // An idle runner only reads, and so stays out of every writer's way.
    if (looks++ > 0) {
      const [{ free, due } = {}] = await call.db.all<{ free?: number | null; due?: number | null }>(worthTaking);
      // Asking again deals with what has fallen due.
      if (!free) return (due ?? Number.POSITIVE_INFINITY) < Date.now() ? null : undefined;
      return take(call, claim);
    }
    const found = await take(call, claim);
    if (found && call.local) return found;
    await checkIn(call, claim);
    await settleOverdue(call);
    return found === undefined ? take(call, claim) : found;
  });
  return job ?? null;
}

/** Why a run that was asked for by name was not handed out. */
export async function obstacle(call: Call, runId: string): Promise<string | null> {
  const { lock, status } = await readRun(call, runId);
  const [other] = await call.db.select().from(runs).where(sql`holds_lock = 1 and lock = ${lock} and id != ${runId}`);
  if (!other || status !== "queued") return null;
  if (other.status !== "lost") return `Waiting for ${other.id}, which holds the lock "${lock}".`;
  return (
    `Waiting for the lock "${lock}": ${other.id} was lost before it reported its clean-up. ` +
    `Check that its faults are gone, then run \`shakedown unlock ${other.id}\`.`
  );
}
