import { and, eq, sql } from "drizzle-orm";
import { GATE } from "../core/errors.ts";
import type { Interruption } from "../core/outcome.ts";
import { LEASE_MS } from "../core/protocol.ts";
import { closeRun, closingEvents, NOTHING_TO_UNDO, unchanged } from "./close.ts";
import { inForce } from "./consents.ts";
import { getRun } from "./runs.ts";
import { type RunRow, runs } from "./schema.ts";
import { type Call, Denial } from "./store.ts";
import { announced, audited } from "./write.ts";

/** The fence. */
export const isHolder = ({ actor }: Call, run: Pick<RunRow, "attempt" | "holder">, attempt: number): boolean =>
  run.attempt === attempt && run.holder === actor.name;

const stale = (run: RunRow) =>
  new Denial(
    409,
    "stale",
    `${run.id} is ${run.status} and no longer this runner's. Arm nothing, and undo what is done.`,
  );

/** Starts a claimed run if its consent still stands. Repeating it changes nothing. */
export async function startRun(call: Call, id: string, attempt: number): Promise<RunRow> {
  const { db } = call;
  const run = await getRun(call, id);
  if (!isHolder(call, run, attempt) || run.finished_at !== null) throw stale(run);
  if (run.started_at !== null) return run;

  const now = Date.now();
  const waiting = sql`${unchanged(run)} and runs.status = 'queued'`;
  const consented = sql`exists (select 1 from consents where consents.id = runs.consent_id and ${inForce()})`;
  const news = { run_id: id, study_id: run.study_id, name: run.name, runner: run.runner };
  const [[started]] = await db.batch([
    db
      .update(runs)
      .set({ status: "running", started_at: now, lease_until: now + LEASE_MS })
      .where(and(waiting, consented))
      .returning(),
    audited(call, call.actor.name, { action: "run.started", subject: id, detail: { runner: run.runner, attempt } }),
    announced(call, "run.started", news),
  ]);
  call.signals.notify("outbox");
  if (started) return started;

  const message = "Its consent expired or was revoked while it waited. Have it approved again, then run it again.";
  const failure = { error: { stage: "gate", type: "consent", message }, refused: true, exit_code: GATE.consent };
  const refusal = closingEvents(run, ["run.failed", { ...failure, fields: {} }], NOTHING_TO_UNDO);
  if (await closeRun(call, run, refusal, { guard: sql`${waiting} and not ${consented}` })) {
    throw new Denial(409, "consent", message, { stage: "gate", exitCode: GATE.consent });
  }
  // Something else changed the run meanwhile: a stop, or a twin of this request.
  return startRun(call, id, attempt);
}

/** Renews the lease, then waits for a reason to stop. */
export async function heartbeat(
  call: Call,
  id: string,
  attempt: number,
  wait: { waitMs: number; signal: AbortSignal },
): Promise<Interruption | null> {
  const now = Date.now();
  const [renewed] = await call.db
    .update(runs)
    .set({ lease_until: now + LEASE_MS })
    .where(sql`id = ${id} and attempt = ${attempt} and holder = ${call.actor.name} and lease_until >= ${now}`)
    .returning({ stop: runs.stop });
  if (!renewed) {
    const run = await getRun(call, id);
    // The last heartbeat may cross the last event.
    if (isHolder(call, run, attempt) && run.status === "finished" && run.started_at !== null) return null;
    throw stale(run);
  }
  const stop = await call.signals.until("stop", wait, async () => {
    const [run] = await call.db.select({ stop: runs.stop, ended: runs.finished_at }).from(runs).where(eq(runs.id, id));
    return run?.stop ?? (run?.ended === null ? undefined : null);
  });
  return stop ?? null;
}
