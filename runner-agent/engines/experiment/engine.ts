import { arch, hostname, release, type } from "node:os";
import { relative, resolve } from "node:path";
import { messageOf } from "../../../app/core/errors.ts";
import type { ExperimentEvents } from "../../../app/core/kinds/experiment/events.ts";
import { failedProbe } from "../../../app/core/kinds/experiment/history.ts";
import { activitiesOf, type ExperimentSpec } from "../../../app/core/kinds/experiment/spec.ts";
import { substitute } from "../../../app/core/kinds/experiment/substitute.ts";
import { spell } from "../../../app/core/kinds/experiment/values.ts";
import type { Engine, RunContext } from "../engine.ts";
import { checkActivities, loadControls } from "./check.ts";
import { announce, callHooks } from "./controls/hooks.ts";
import { lifecycle } from "./controls/lifecycle.ts";
import { checkOnce } from "./hypothesis.ts";
import { playMethod } from "./method.ts";
import { notify } from "./notify.ts";
import { outputPaths } from "./output-paths.ts";
import { playOrphaned, rollbacksOf } from "./rollbacks.ts";
import { emit, journalOf, type Run, startRun } from "./run.ts";
import { allowUrl, openScope } from "./scope.ts";
import { readMap } from "./settings.ts";
import { readConfiguration, readDynamic, readSecrets } from "./variables.ts";

type Context = RunContext<ExperimentEvents>;

/** Paths in an experiment count from where the command was typed. On a runner that is the same place in the checkout. */
function workingDirectory({ workdir }: ExperimentSpec, { local, folder, root }: Context): string {
  if (local) return process.cwd();
  return relative(root, resolve(folder, workdir)).startsWith("..") ? folder : resolve(folder, workdir);
}

/** All that can refuse the run. Nothing has been disturbed when it returns. */
async function prepare(run: Run, { local, folder, flags }: Context): Promise<void> {
  const { spec, signal } = run;
  if (local && spec.settings) run.settings = await readMap(resolve(folder, spec.settings));
  if (spec.python) await run.python.start(signal);
  run.hooks = await loadControls(run, signal);
  const loading = { context: flags.source ?? null };
  await callHooks(run, spec.global_controls, "before", "loading_experiment", loading, { signal });
  await callHooks(
    run,
    spec.global_controls,
    "after",
    "loading_experiment",
    { ...loading, state: spec.experiment },
    { signal },
  );
  readConfiguration(run);
  await readSecrets(run, signal);
  if (spec.validation) await checkActivities(run, signal);
  await readDynamic(run, signal);
  for (const { provider } of local ? [] : activitiesOf(spec.experiment)) {
    const url = provider.type === "http" ? URL.parse(spell(substitute(provider.url, run))) : null;
    if (url) allowUrl(run.host, url);
  }
}

/** The baseline, the method and the check after it. `owe` is called once the rollbacks are due. */
async function test(run: Run, owe: () => void): Promise<void> {
  const { phases, rollback_strategy: strategy } = run.spec;
  const baseline = phases.includes("before") ? await checkOnce(run, "before") : null;
  run.signal.throwIfAborted();
  if (strategy === "default" && !(baseline && failedProbe(baseline))) owe();
  if (baseline && !baseline.met) return;
  await playMethod(run);
  if (phases.includes("after") && !(await checkOnce(run, "after")).met && strategy === "deviated") owe();
}

async function conduct(run: Run, { local, flags, ledger, seed }: Context): Promise<void> {
  const { experiment, rollback_strategy } = run.spec;
  experiment.title = spell(substitute(experiment.title, run));
  emit(run, "experiment.started", {
    title: experiment.title,
    node: hostname(),
    platform: `${type()}-${release()}-${arch()}`,
    source: typeof flags.source === "string" ? flags.source : null,
    ...(local ? outputPaths(flags) : { journal_path: null, events_path: null }),
  });
  await notify(run, "run-started", experiment);
  const [controls, rollbacks] = [lifecycle(run, seed), rollbacksOf(run, ledger)];
  try {
    if (rollback_strategy === "always") rollbacks.owe();
    await controls.open();
    await test(run, rollbacks.owe);
  } catch (error) {
    run.history.brokeOff = true;
    if (run.signal.aborted) await announce(run, "interrupted", () => [experiment, journalOf(run)]);
    // Once it has begun, even a foreseen fault means that it broke off, and not that it could not start.
    throw new Error(messageOf(error));
  } finally {
    await rollbacks.settle().finally(controls.close);
    if (run.settings.notifications) {
      const journal = journalOf(run);
      await notify(run, journal.status === "completed" ? "run-completed" : "run-failed", journal);
      if (journal.deviated) await notify(run, "run-deviated", journal);
    }
  }
}

export const engine: Engine<ExperimentSpec, ExperimentEvents> = {
  async run(spec, context) {
    const scope = await openScope(structuredClone(spec), context, workingDirectory(spec, context), context.interrupt);
    const run = startRun(scope, context.signal);
    // Scripts end a Chaos Toolkit run with these.
    const onSignal = (name: string) => context.interrupt({ kind: "signal", name, reason: null });
    if (context.local) process.on("SIGUSR1", onSignal).on("SIGUSR2", onSignal);
    try {
      await prepare(run, context);
      await conduct(run, context);
    } finally {
      await run.python.close();
    }
  },
  undo: playOrphaned,
};
