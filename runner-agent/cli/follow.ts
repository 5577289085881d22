import type { RunEvent } from "../../app/core/events.ts";
import { LEASE_MS } from "../../app/core/protocol.ts";
import { persist, unwrap } from "../jobs/client.ts";
import type { Caller } from "./submit.ts";

/** Waits for a team's runner to finish a run. A signal cancels the run, and the wait goes on until its report exists. */
export async function follow(
  id: string,
  { plane, out, signal }: Caller,
  onEvent: (event: RunEvent) => void,
): Promise<void> {
  const run = plane.api.v1.runs[":id"];
  const patiently = <Result>(call: () => Promise<Result>) =>
    persist(call, AbortSignal.timeout(signal.aborted ? 5_000 : 2 * LEASE_MS));
  const cancel = () => {
    const json = { reason: `${signal.reason.name} reached the command that waited for it` };
    patiently(() => unwrap(run.cancel.$post({ param: { id }, json }))).catch(({ message }) => {
      out.say(`Could not cancel: ${message}`);
    });
  };
  if (signal.aborted) cancel();
  else signal.addEventListener("abort", cancel, { once: true });

  out.say(`Queued as ${id}.`);
  const hint = setTimeout(out.say, 5_000, "No runner has started it yet. See: shakedown runners");
  for (let after = 0, done = false; !done; ) {
    const query = { after: String(after), wait_ms: "10000" };
    const page = await patiently(() => unwrap(run.events.$get({ param: { id }, query })));
    if (page.events.length > 0) clearTimeout(hint);
    for (const event of page.events) onEvent(event as RunEvent);
    [after, done] = [page.next, page.done];
  }
  clearTimeout(hint);
}
