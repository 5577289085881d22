import { timestamp } from "./events.ts";
import { failedProbe, type History, passRecord, runRecord } from "./history.ts";
import type { ExperimentSpec } from "./spec.ts";
import { plainNumbers, type Values } from "./values.ts";

/** The release of chaostoolkit-lib whose journal this is. Tools that read journals look at it. */
const CHAOSLIB_VERSION = "1.45.1";

/** Upstream's status, which is not the outcome: a run that deviates is `completed`. */
export function journalStatus({ fail_fast }: ExperimentSpec, { interruption, brokeOff, passes }: History): string {
  if (interruption) return "interrupted";
  if (brokeOff) return "aborted";
  const unmet = [...passes.before, ...passes.after].find(({ met }) => !met);
  if (unmet) return failedProbe(unmet) ? "failed" : "completed";
  return fail_fast && passes.during.some(({ met }) => !met) ? "failed" : "completed";
}

export function journalSummary(spec: ExperimentSpec, history: History) {
  const { started, endedAt, passes } = history;
  return {
    status: endedAt === null ? null : journalStatus(spec, history),
    deviated: passes.after.some(({ met }) => !met),
    start: started && timestamp(started.at),
    end: endedAt === null ? null : timestamp(endedAt),
    duration: started && endedAt !== null ? (endedAt - started.at) / 1e3 : null,
  };
}

export function buildJournal(spec: ExperimentSpec, history: History): Values {
  const { started, passes, interruption, safeguard } = history;
  const own = {
    "chaoslib-version": CHAOSLIB_VERSION,
    platform: started?.platform ?? null,
    node: started?.node ?? null,
    experiment: { ...plainNumbers(spec.experiment), title: started?.title ?? spec.experiment.title, dry: spec.dry },
    ...journalSummary(spec, history),
    steady_states: {
      before: passes.before.map(passRecord)[0] ?? null,
      after: passes.after.map(passRecord)[0] ?? null,
      during: passes.during.map(passRecord),
    },
    run: history.method.map(runRecord),
    rollbacks: history.rollbacks.map(runRecord),
    ...(interruption && {
      interruption: { kind: interruption.kind, name: interruption.name, reason: interruption.reason },
    }),
    ...(safeguard && { safeguards: { triggered_by: safeguard.activity.name, run: runRecord(safeguard) } }),
  };
  // A control can add to the journal, and cannot rewrite it.
  return { ...own, ...history.extensions, ...own };
}
