import { sql } from "drizzle-orm";
import { settleOverdue } from "./leases.ts";
import { getRun } from "./runs.ts";
import { type RunRow, runs } from "./schema.ts";
import { type Call, Denial, type Store } from "./store.ts";
import { write } from "./write.ts";

export async function lockHolders(store: Store): Promise<RunRow[]> {
  await settleOverdue(store);
  return store.db.select().from(runs).where(sql`holds_lock = 1`);
}

/** Frees the lock of a lost run, on an admin's word that its faults are gone. */
export async function freeLock(call: Call, id: string): Promise<RunRow> {
  const run = await getRun(call, id);
  if (run.finished_at === null) {
    const message = `${id} is ${run.status}, and frees its lock when it ends. To end it: \`shakedown cancel ${id}\`.`;
    throw new Denial(409, "not-finished", message);
  }
  await write(
    call,
    { action: "lock.freed", subject: id, detail: { lock: run.lock } },
    call.db.update(runs).set({ holds_lock: false }).where(sql`id = ${id} and holds_lock = 1`),
  );
  call.signals.notify("queue");
  return { ...run, holds_lock: false };
}
