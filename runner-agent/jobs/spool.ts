import { endsRun, link, type RunEvent } from "../../app/core/events.ts";
import { EventsReply, type Job } from "../../app/core/protocol.ts";
import { type ControlPlane, persist, unwrapWithin } from "./client.ts";
import { openJournal } from "./journal.ts";

/** Events wait this long for company: live enough to watch, and few writes for the database. */
const GATHER_MS = 200;
/** Half of what a request may hold. */
const [BATCH_BYTES, BATCH_EVENTS] = [2 * 2 ** 20, 500];

const sized = (event: RunEvent) => ({ event, bytes: Buffer.byteLength(JSON.stringify(event)) });

/** Numbers and chains a run's events, keeps them on disk, and sends them until the control plane has them. */
export function openSpool(path: string, job: Job, plane: ControlPlane | null, giveUp: AbortSignal) {
  const journal = openJournal<RunEvent>(path);
  let unsent = journal.earlier.map(sized);
  let last = journal.earlier.at(-1);
  let timer: NodeJS.Timeout | undefined;
  let sending = Promise.resolve();

  /** Sends the oldest events, and forgets only those that the reply acknowledges. */
  async function sendBatch({ api }: ControlPlane): Promise<void> {
    let room = BATCH_BYTES;
    const batch = unsent.slice(0, BATCH_EVENTS).filter(({ bytes }, index) => {
      room -= bytes;
      return index === 0 || room >= 0;
    });
    const events = batch.map(({ event }) => event);
    // Whoever ends the run after a power cut must go on from the same event as the control plane.
    if (!events.some(endsRun)) await journal.syncSoon();
    const request = { param: { id: job.run_id }, json: { attempt: job.attempt, events } };
    // On a slow link a large batch needs longer: 100 KB a second is enough.
    const limit = 5_000 + batch.reduce((sum, { bytes }) => sum + bytes, 0) / 100;
    const reply = await unwrapWithin(limit, null, (options) => api.v1.runs[":id"].events.$post(request, options));
    const { acknowledged } = EventsReply.parse(reply);
    const stored = acknowledged - (events[0]?.seq ?? 0) + 1;
    // A database that was restored lacks some that it once had.
    if (stored < 0) unsent = journal.read().slice(acknowledged).map(sized);
    if (stored <= 0) throw new Error(`The control plane has stored only ${acknowledged} of the run's events.`);
    unsent.splice(0, stored);
  }

  async function sendAll(to: ControlPlane): Promise<void> {
    while (unsent.length > 0) await persist(() => sendBatch(to), giveUp);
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
