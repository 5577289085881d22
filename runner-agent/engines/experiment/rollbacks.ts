// The rollbacks are one entry of the ledger, so that a watchdog plays them if the runner is killed.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../../app/core/errors.ts";
import { errorOf } from "../../../app/core/kinds/experiment/events.ts";
import { runRecord } from "../../../app/core/kinds/experiment/history.ts";
import type { ExperimentSpec } from "../../../app/core/kinds/experiment/spec.ts";
import type { Ledger, LedgerEntry } from "../engine.ts";
import { announce, applying, around } from "./controls/hooks.ts";
import { lookupIn, play } from "./play.ts";
import { emit, journalOf, type Run, startRun } from "./run.ts";
import { type Host, openScope } from "./scope.ts";
import { readConfiguration, readSecrets } from "./variables.ts";

/** Secrets are not in it, and are read again. */
interface Pending {
  spec: ExperimentSpec;
  cwd: string;
}

/** Plays, in written order, those that have not been played. Nothing interrupts them. Throws if any failed. */
async function playAll(run: Run): Promise<void> {
  const { experiment } = run.spec;
  const progress = join(run.host.scratch, "rollbacks-played");
  const earlier = existsSync(progress) ? readFileSync(progress, "utf8").trim().split("\n").filter(Boolean) : [];
  const results = new Map<number, string[]>(earlier.map((line) => JSON.parse(line)));
  emit(run, "rollbacks.started", null);
  await announce(run, "start_rollbacks", () => [experiment]);
  const state = () => structuredClone(run.history.rollbacks.map(runRecord));
  await around(run, { level: "rollback", controls: applying(run), context: experiment, state }, async () => {
    const lookup = lookupIn(run);
    const behind: Promise<void>[] = [];
    for (const [at, entry] of (experiment.rollbacks ?? []).entries()) {
      if (results.has(at)) continue;
      const { background } = entry;
      const playing = (async () => play(run, lookup(entry), "rollbacks", { background, undo: true }, () => true))()
        .then((played) =>
          played.flatMap(({ name, ending }) => (errorOf(ending) ? `"${name}": ${errorOf(ending)}` : [])),
        )
        .catch((error) => [messageOf(error)])
        .then((failures) => {
          results.set(at, failures);
          try {
            appendFileSync(progress, `${JSON.stringify([at, failures.map(run.host.redact)])}\n`);
          } catch {
            // A disk that the method filled must not keep the next rollback from freeing it.
          }
        });
      if (background) behind.push(playing);
      else await playing;
    }
    await Promise.all(behind);
  });
  emit(run, "rollbacks.completed", null);
  await announce(run, "rollbacks_completed", () => [experiment, journalOf(run)]);
  const failures = [...results.values()].flat();
  if (failures.length > 0) throw new Error(failures.slice(0, 20).join("; "));
}

export function rollbacksOf(run: Run, ledger: Ledger) {
  let isDue = false;
  let entry: LedgerEntry | undefined;

  function pending(): Pending {
    const { spec, configuration, cwd } = run;
    const rollbacks = spec.experiment.rollbacks?.map(lookupIn(run));
    const learnt = spec.order.dynamic.flatMap((key) => (key in configuration ? [[key, configuration[key]]] : []));
    const overrides = { ...spec.overrides, ...Object.fromEntries(learnt) };
    return { spec: { ...spec, overrides, experiment: { ...spec.experiment, method: [], rollbacks } }, cwd };
  }

  /** From now on they are played, however the run ends. */
  function owe(): void {
    isDue = true;
    if (!run.spec.experiment.rollbacks?.length) return;
    entry ??= ledger.record("the experiment's rollbacks", { type: "engine", data: pending() });
  }

  async function settle(): Promise<void> {
    if (!isDue) return;
    // A control may have added the first rollback since.
    owe();
    await (entry ? entry.play(() => playAll(run)) : playAll(run));
  }

  return { owe, settle };
}

/** With no memory of the run: Python starts afresh, and controls' hooks are not called. */
export async function playOrphaned(data: unknown, host: Host): Promise<void> {
  const { spec, cwd } = data as Pending;
  const run = startRun(await openScope(spec, host, cwd), new AbortController().signal);
  // Beyond any id that the dead runner gave out.
  run.lastId = Date.now();
  try {
    readConfiguration(run);
    await readSecrets(run, run.signal);
    await playAll(run);
  } finally {
    await run.python.close();
  }
}
