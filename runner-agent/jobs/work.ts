import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../app/core/errors.ts";
import { claim, type RunnerIdentity } from "./claim.ts";
import { isFinal } from "./client.ts";
import { type Execution, execute } from "./execute.ts";

/** Under the 30 s after which gateways tend to cut an idle request. */
const POLL_MS = 20_000;

export interface Shift extends Omit<Execution, "runner" | "flags"> {
  runner: RunnerIdentity;
  /** How many runs at once. */
  jobs: number;
  /** Aborts when no more jobs are to be taken. Those in hand run to their end. */
  drain: AbortSignal;
  log(line: string): void;
}

/** A team runner's life: claims jobs and runs them until it is drained or stopped. */
export async function work({ runner, jobs, drain, log, ...execution }: Shift): Promise<void> {
  const inHand = new Set<Promise<void>>();
  let troubled = false;
  const onTrouble = (error: unknown) => {
    if (!troubled && !isFinal(error)) log(`${messageOf(error)} Trying again.`);
    troubled = true;
  };

  try {
    while (!drain.aborted) {
      // A server that does not hold the poll open must not be asked in a tight loop.
      const spaced = sleep(250);
      const { job } = await claim(execution.plane, runner, { waitMs: POLL_MS, signal: drain, onTrouble }).catch(
        (error) => (drain.aborted ? { job: null } : Promise.reject(error)),
      );
      if (troubled && !drain.aborted) log("In contact again.");
      troubled = false;
      if (!job) {
        await spaced;
        continue;
      }
      log(`${job.run_id} claimed: ${job.plan.name}`);
      const running: Promise<void> = execute(job, { ...execution, runner: runner.name, flags: {} })
        .then(
          () => log(`${job.run_id} finished`),
          (error) => log(`${job.run_id} ended without a report from this runner: ${messageOf(error)}`),
        )
        .finally(() => inHand.delete(running));
      inHand.add(running);
      if (inHand.size >= jobs) await Promise.race(inHand);
    }
  } finally {
    await Promise.all(inHand);
  }
}
