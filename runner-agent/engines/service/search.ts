import { maxTrials, nextTrial, probesOf } from "../../../app/core/kinds/service/search.ts";
import type { Search } from "../../../app/core/kinds/service/spec.ts";
import { landed, type Trial } from "../../../app/core/kinds/service/trial.ts";
import { deservesRetry, leftHarm } from "./explore.ts";
import { Repetition } from "./repetition.ts";
import type { Run } from "./run.ts";

/** A fault that met nothing at this many values will meet nothing at the rest. */
const MAX_MISSES = 4;

export async function search(run: Run, plan: Search): Promise<void> {
  const trials: Trial[] = [];
  const hopeless = () =>
    trials.length >= maxTrials(plan) ||
    (trials.length >= MAX_MISSES && !trials.some(landed)) ||
    trials.some(({ inject, recovery }) => inject.unmeasured.length + recovery.unmeasured.length > 0);
  const choose = () => (hopeless() ? null : nextTrial(plan, probesOf(trials)));
  let next = choose();
  const work = async (repetition: Repetition) => {
    while (next) {
      const trial = await repetition.trial({ fault: null, ...next });
      trials.push(trial);
      if (deservesRetry(run, trial) && !hopeless()) return;
      next = choose();
      if (next && leftHarm(trial)) break;
    }
    // Before the services go, since they take the evidence with them.
    await repetition.check();
  };
  while (next && (await Repetition.live(run, work)));
}
