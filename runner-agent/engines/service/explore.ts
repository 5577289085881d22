import { bypassed } from "../../../app/core/kinds/service/exposure.ts";
import { landed, type Trial } from "../../../app/core/kinds/service/trial.ts";
import { Repetition } from "./repetition.ts";
import type { Run } from "./run.ts";

/** Could fresh services change this? A breaker that an earlier trial opened hides the next fault; a bypass always does. */
export function deservesRetry(run: Run, trial: Trial): boolean {
  const { spec, evidence } = run;
  const baseline = evidence.at({ repetition: trial.repetition, trial: 0 });
  const earlier = evidence.trials.filter((stage) => stage.repetition === trial.repetition && stage.trial < trial.trial);
  const disturbed = earlier.some(({ lifted }) => lifted.some(({ hits }) => hits));
  const unused = spec.faults.some(
    (fault) =>
      "proxy" in fault &&
      fault.min_hits === undefined &&
      trial.faults.some(({ proxy }) => proxy === fault.proxy) &&
      bypassed(spec, baseline, fault.proxy),
  );
  return !landed(trial) && disturbed && !unused && spec.services.length > 0;
}

/** The next trial must not inherit what this one did. */
export const leftHarm = ({ recovered, checks, down }: Trial): boolean =>
  (recovered !== null && recovered !== "held") || down.length > 0 || checks.some(({ passed }) => passed === false);

/** Tries each fault alone, and restarts the services whenever one leaves them harmed. */
export async function explore(run: Run): Promise<void> {
  const waiting = [...run.spec.faults.keys()];
  const work = async (repetition: Repetition) => {
    // A check that fails already cannot be held against a fault.
    await repetition.check();
    for (let fault = waiting[0]; fault !== undefined; fault = waiting[0]) {
      const trial = await repetition.trial({ fault, value: null, quick: false });
      if (deservesRetry(run, trial)) return;
      waiting.shift();
      if (leftHarm(trial)) return;
    }
  };
  while (waiting.length > 0 && (await Repetition.live(run, work)));
}
