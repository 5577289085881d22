import { endsRun, link, type RunEvent } from "../../app/core/events.ts";
import type { Job } from "../../app/core/protocol.ts";
import { type ControlPlane, persist, unwrap, within } from "./client.ts";
import { openJournal } from "./journal.ts";

/** Events wait this long for company: live enough to watch, and few writes for the database. */
const GATHER_MS = 200;
/** Half of what a request may hold. */
const [BATCH_BYTES, BATCH_EVENTS] = [2 * 2 ** 20, 500];

export type Spool = ReturnType<typeof openSpool>;

/** Numbers and chains a run's events, keeps them on disk, and sends them until the control plane has them. */
export function openSpool(path: string, job: Job, plane: ControlPlane | null, giveUp: AbortSignal) {
  const journal = openJournal<RunEvent>(path);
  const unsent = journal.earlier.map((event) => ({ event, bytes: Buffer.byteLength(JSON.stringify(event)) }));
  let last = journal.earlier.at(-1);
  let timer: NodeJS.Timeout | undefined;
  let sending = Promise.resolve();

  async function sendAll({ api }: ControlPlane): Promise<void> {
    while (unsent.length > 0) {
      let room = BATCH_BYTES;
      const batch = unsent.slice(0, BATCH_EVENTS).filter(({ bytes }, index) => {
        room -= bytes;
        return index === 0 || room >= 0;
      });
      const request = {
        param: { id: job.run_id },
        json: { attempt: job.attempt, events: batch.map((each) => each.event) },
      };
      // On a slow link a large batch needs longer: 100 KB a second is enough.
      const limit = 5_000 + batch.reduce((sum, { bytes }) => sum + bytes, 0) / 100;
      await persist(() => unwrap(api.v1.runs[":id"].events.$post(request, within(limit))), giveUp);
      unsent.splice(0, batch.length);
    }
  }

  /** Resolves when all so far are stored. Rejects on a final refusal, or on giving up. */
  function flush(): Promise<void> {
    clearTimeout(timer);
    timer = undefined;
    sending = sending.then(() => (plane ? sendAll(plane) : Promise.reject(new Error("There is no control plane."))));
    return sending;
  }

  return {
    earlier: journal.earlier,
    flush,
    close: journal.close,
    /** Null once the run has ended: nothing may follow its last event. */
    append(type: string, data: unknown): RunEvent | null {
      if (last && endsRun(last)) return null;
      const event = link(last?.hash ?? job.plan_hash, { seq: (last?.seq ?? 0) + 1, at: Date.now(), type, data });
      unsent.push({ event, bytes: journal.append(event) });
      last = event;
      // A failure shows again in the last flush.
      timer ??= setTimeout(() => flush().catch(() => {}), GATHER_MS);
      return event;
    },
  };
}
