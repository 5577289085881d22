import { sql } from "drizzle-orm";
import { settleOverdue } from "./leases.ts";
import { STOPPABLE, stopping } from "./runs.ts";
import { halt, runs } from "./schema.ts";
import { type Call, Denial, type Store } from "./store.ts";
import { announced, write } from "./write.ts";

export const NOT_HALTED = sql`not exists (select 1 from halt)`;

export async function haltAll(call: Call, reason: string | null): Promise<void> {
  const person = call.actor.name;
  await write(
    call,
    { action: "halt", subject: null, detail: { reason } },
    // A second halt is audited too, and the first one's reason stands.
    call.db
      .insert(halt)
      .values({ n: 1, person, reason, at: Date.now() })
      .onConflictDoUpdate({ target: halt.n, set: { n: 1 } }),
    announced(call, "halt", { person, reason }),
    call.db
      .update(runs)
      .set(stopping({ kind: "halt", name: person, reason }))
      .where(STOPPABLE),
  );
  for (const topic of ["stop", "outbox"]) call.signals.notify(topic);
  await settleOverdue(call);
}

export async function resume(call: Call): Promise<void> {
  await write(call, { action: "resume", subject: null }, call.db.delete(halt));
}

/** The halt, if there is one, and the started runs whose runners have not said that their faults are lifted. */
export async function haltState({ db }: Store) {
  const [[state], stopped, lost] = await db.batch([
    db.select().from(halt),
    db.select().from(runs).where(sql`finished_at is null and stop is not null and started_at is not null`),
    db.select().from(runs).where(sql`holds_lock = 1 and status = 'lost'`),
  ]);
  return { state, unconfirmed: [...stopped, ...lost] };
}

export async function refuseIfHalted({ db }: Store): Promise<void> {
  const [state] = await db.select().from(halt);
  if (!state) return;
  const why = state.reason ? ` (${state.reason})` : "";
  throw new Denial(409, "halted", `${state.person} halted all runs${why}. An admin can run \`shakedown resume\`.`);
}
