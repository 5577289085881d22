import { setTimeout as sleep } from "node:timers/promises";
import type { ServiceEvents } from "../../../app/core/kinds/service/events.ts";
import type { Spec } from "../../../app/core/kinds/service/spec.ts";
import { WHOLE_STUDY } from "../../../app/core/kinds/service/trial.ts";
import type { Engine } from "../engine.ts";
import { explore } from "./explore.ts";
import { Repetition } from "./repetition.ts";
import { cannotStart, howItEnded, lastOutput, Run } from "./run.ts";
import { search } from "./search.ts";
import { LEASE_MS } from "./stack.ts";

async function setUp(run: Run): Promise<void> {
  const { spec, context } = run;
  if (spec.setup.length > 0) context.emit("setup.started", {});
  for (const command of spec.setup) {
    const child = context.spawn({ name: "setup", ...run.values.command(command), signal: context.signal });
    const exit = await run.during(child.exited);
    if (exit.code !== 0)
      throw cannotStart(
        "setup-failed",
        `The setup command \`${command}\` ${howItEnded(exit)}.${lastOutput(child.tail())}`,
      );
  }
}

export const engine: Engine<Spec, ServiceEvents> = {
  async run(spec, context) {
    const run = new Run(spec, context);
    await setUp(run);
    if (spec.search) return search(run, spec.search);
    if (spec.explore) return explore(run);
    for (let count = 0; count < spec.repeat; count++) {
      if (!(await Repetition.live(run, (repetition) => repetition.trial(WHOLE_STUDY)))) return;
    }
  },

  /** The only entry is a fault on a remote proxy. Nobody renews it any more, so it is gone when its lease has run out. */
  undo: () => sleep(LEASE_MS),
};
