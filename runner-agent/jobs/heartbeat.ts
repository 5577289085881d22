import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../app/core/errors.ts";
import type { Interruption } from "../../app/core/outcome.ts";
import { DEAD_MAN_MS, HEARTBEAT_MS, HeartbeatReply, type Job } from "../../app/core/protocol.ts";
import { type ControlPlane, isFinal, unwrapWithin } from "./client.ts";

/** The least time between beats, for a server that answers at once or not at all. */
const SPACING_MS = 500;

/** Holds the job's lease, and calls `interrupt` on a cancel, a halt or lost contact. Returns the function that ends it. */
export function keepAlive({ api }: ControlPlane, job: Job, interrupt: (cause: Interruption) => void): () => void {
  const ended = new AbortController();
  const lose = (reason: string) => interrupt({ kind: "lost-contact", name: null, reason });
  const deadMan = setTimeout(lose, DEAD_MAN_MS, `No heartbeat was answered for ${DEAD_MAN_MS / 1000} s`);
  const request = { param: { id: job.run_id }, json: { attempt: job.attempt, wait_ms: HEARTBEAT_MS } };

  (async () => {
    // A run that is over at once needs no beat.
    await sleep(SPACING_MS / 5);
    while (!ended.signal.aborted) {
      const spaced = sleep(SPACING_MS);
      try {
        const reply = await unwrapWithin(HEARTBEAT_MS + 1_000, ended.signal, (options) =>
          api.v1.runs[":id"].heartbeat.$post(request, options),
        );
        // A gateway's own 200 is no answer.
        const { stop } = HeartbeatReply.parse(reply);
        if (ended.signal.aborted) return;
        deadMan.refresh();
        if (stop) interrupt(stop);
      } catch (error) {
        if (isFinal(error)) return lose(messageOf(error));
      }
      await spaced;
    }
  })();

  return () => {
    clearTimeout(deadMan);
    ended.abort();
  };
}
