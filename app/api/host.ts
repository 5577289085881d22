import { settleOverdue } from "../store/leases.ts";
import { fireSchedules } from "../store/schedules.ts";
import { Signals } from "../store/signals.ts";
import { type Database, type Store, storeOf } from "../store/store.ts";
import { createToken, hasAdmin } from "../store/tokens.ts";
import { type Admission, bearerCheck } from "./bearer.ts";
import { deliver } from "./deliver.ts";
import { site } from "./site/site.ts";

/** What another process wrote is noticed within this time, which leaves a cancel inside its 2 s. */
const POLL_MS = 1_000;

/** Repeats a chore every `POLL_MS`, and at once on a signal, until the store closes. */
async function keepDoing({ signals }: Store, topic: string, chore: () => Promise<unknown> | undefined): Promise<void> {
  while (!signals.closed) {
    await signals.until(topic, { waitMs: signals.maxWaitMs }, async () => void (await chore()));
  }
}

/** The control plane in a process that stays up, on Node or Deno: its routes, and the chores that cron does on Workers. */
export function host(db: Database, admission: Admission) {
  const store = storeOf(db, new Signals(POLL_MS, 30_000));
  const server = bearerCheck(admission)(store);
  const admin = { name: "admin", role: "admin" } as const;

  const log = (error: unknown) => void (store.signals.closed || console.error(error));
  const chores = [
    keepDoing(store, "leases", () => settleOverdue(store).catch(log)),
    keepDoing(store, "schedules", () => fireSchedules(store, 100).catch(log)),
    // Not awaited: a receiver that hangs must not delay the next news.
    keepDoing(store, "outbox", () => void deliver(store, 50).catch(log)),
  ];

  return {
    fetch: (request: Request) => site.fetch(request, server),
    /** Makes an admin token if there is none. Call it once the port is bound, as the token can be shown only once. */
    async firstToken(): Promise<string | null> {
      if (admission.adminToken || (await hasAdmin(store))) return null;
      return (await createToken({ ...store, actor: admin }, admin)).token;
    },
    /** Answers every long poll now, and ends the chores. */
    async drain() {
      store.signals.close();
      await Promise.all(chores);
    },
  };
}
