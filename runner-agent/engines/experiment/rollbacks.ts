// The rollbacks are one entry of the ledger, so that a watchdog plays them if the runner is killed.
import { messageOf } from "../../../app/core/errors.ts";
import type { Entry } from "../../../app/core/kinds/experiment/file.ts";
import { runRecord } from "../../../app/core/kinds/experiment/history.ts";
import { failuresOf } from "../../../app/core/kinds/experiment/sections.ts";
import type { ExperimentSpec } from "../../../app/core/kinds/experiment/spec.ts";
import type { Ledger, LedgerEntry, Undo } from "../engine.ts";
import { announce, applying, around } from "./controls/hooks.ts";
import { lookupIn, play } from "./play.ts";
import { despiteFullDisk, emit, journalOf, type Run, startRun } from "./run.ts";
import { type Host, openScope } from "./scope.ts";
import { readConfiguration, readSecrets } from "./variables.ts";

/** Secrets are not in it, and are read again. */
interface Pending {
  /** Its rollbacks are those that are still to be played. */
  spec: ExperimentSpec;
  cwd: string;
  /** Of those that were played. */
  failures: string[];
}

/** Each note of progress rewrites the list, so a very long one is noted in strides. */
const MOST_NOTES = 100;

/** Plays them in written order. Nothing interrupts them. Throws if any failed. */
async function playAll(run: Run, failures: string[], onPlayed: (entry: Entry) => void = () => {}): Promise<void> {
  const { experiment } = run.spec;
  const lookup = lookupIn(run);

  async function playEntry(entry: Entry): Promise<void> {
    try {
      const played = await play(
        run,
        lookup(entry),
        "rollbacks",
        { background: entry.background, undo: true },
        () => true,
      );
      failures.push(...failuresOf(played).map(({ name, error }) => `"${name}": ${error}`));
    } catch (error) {
      failures.push(messageOf(error));
    }
    despiteFullDisk(() => onPlayed(entry));
  }

  run.undoing = true;
  emit(run, "rollbacks.started", null);
  await announce(run, "start_rollbacks", () => [experiment]);
  const state = () => structuredClone(run.history.rollbacks.map(runRecord));
  await around(run, { level: "rollback", controls: applying(run), context: experiment, state }, async () => {
    const behind: Promise<void>[] = [];
    for (const entry of experiment.rollbacks ?? []) {
      if (entry.background) behind.push(playEntry(entry));
      else await playEntry(entry);
    }
    await Promise.all(behind);
  });
  emit(run, "rollbacks.completed", null);
  await announce(run, "rollbacks_completed", () => [experiment, journalOf(run)]);
  if (failures.length > 0) throw new Error(failures.slice(0, 20).join("; "));
}

export function rollbacksOf(run: Run, ledger: Ledger) {
  const played = new Set<Entry>();
  const failures: string[] = [];
  const declared = () => run.spec.experiment.rollbacks ?? [];
  let isDue = false;
  let entry: LedgerEntry | undefined;

  function pending(): Undo {
    const { spec, configuration, cwd, host } = run;
    const rollbacks = declared()
      .filter((each) => !played.has(each))
      .map(lookupIn(run));
    const learnt = spec.order.dynamic.flatMap((key) => (key in configuration ? [[key, configuration[key]]] : []));
    const overrides = { ...spec.overrides, ...Object.fromEntries(learnt) };
    const experiment = { ...spec.experiment, method: [], rollbacks };
    return {
      type: "engine",
      data: { spec: { ...spec, overrides, experiment }, cwd, failures: failures.map(host.redact) } satisfies Pending,
    };
  }

  /** From now on they are played, however the run ends. */
  function owe(): void {
    isDue = true;
    if (declared().length > 0) entry ??= ledger.record("the experiment's rollbacks", pending());
  }

  async function settle(): Promise<void> {
    if (!isDue) return;
    // A control may have added the first rollback since.
    owe();
    const inPlace = () =>
      playAll(run, failures, (each) => {
        if (played.add(each).size % Math.ceil(declared().length / MOST_NOTES) === 0) entry?.update(pending());
      });
    await (entry ? entry.play(inPlace) : inPlace());
  }

  return { owe, settle };
}

/** With no memory of the run: Python starts afresh, and controls' hooks are not called. */
export async function playOrphaned(data: unknown, host: Host): Promise<void> {
  const { spec, cwd, failures } = data as Pending;
  const run = startRun(await openScope(spec, host, cwd), new AbortController().signal);
  // Beyond any id that the dead runner gave out.
  run.lastId = Date.now();
  try {
    readConfiguration(run);
    await readSecrets(run, run.signal);
    await playAll(run, failures);
  } finally {
    await run.python.close();
  }
}
