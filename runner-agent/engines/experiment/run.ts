import type { ExperimentEvent, ExperimentEvents } from "../../../app/core/kinds/experiment/events.ts";
import { History } from "../../../app/core/kinds/experiment/history.ts";
import { buildJournal } from "../../../app/core/kinds/experiment/journal.ts";
import type { Values } from "../../../app/core/kinds/experiment/values.ts";
import type { Hooks } from "./check.ts";
import type { Scope } from "./scope.ts";

/** A run under way. Its `spec` is a copy, which controls may change. */
export interface Run extends Scope {
  signal: AbortSignal;
  /** What has been emitted, for the hooks that ask how things stand. */
  history: History;
  hooks: Hooks;
  /** A control has registered a handler of run events. */
  hasHandlers: boolean;
  settings: Values;
  /** The id of the last activity that began. */
  lastId: number;
  /** The rollbacks have begun. */
  undoing?: boolean;
}

export function startRun(scope: Scope, signal: AbortSignal): Run {
  return Object.assign(scope, {
    signal,
    history: new History(),
    hooks: new Map(),
    hasHandlers: false,
    settings: {},
    lastId: 0,
  });
}

export function despiteFullDisk(write: () => void): void {
  try {
    write();
  } catch {
    // A disk that the method filled must not keep the rollbacks from freeing it.
  }
}

export function emit<Type extends keyof ExperimentEvents>(run: Run, type: Type, data: ExperimentEvents[Type]): void {
  const store = () => run.host.emit(type, data as never);
  if (run.undoing) despiteFullDisk(store);
  else store();
  run.history.add({ seq: 0, at: Date.now(), type, data } as ExperimentEvent);
}

export function journalOf({ spec, history, signal }: Run): Values {
  if (signal.aborted) history.interruption = signal.reason;
  return buildJournal(spec, history);
}
