// The fields of upstream's agent report.
import { errorOf, statusOf } from "./events.ts";
import type { History, Pass, Step } from "./history.ts";
import { journalSummary } from "./journal.ts";
import type { ExperimentSpec } from "./spec.ts";

export const RUN_SCHEMA = "chaostoolkit/agent/run/v1";
const OUTPUT_LIMIT = 4096;

export function cappedOutput(output: unknown): { output?: unknown; output_truncated?: true; output_size?: number } {
  const size = JSON.stringify(output ?? null).length;
  return size > OUTPUT_LIMIT ? { output_truncated: true, output_size: size } : { output: output ?? null };
}

export function probeSummary({ activity, ending, met }: Step) {
  const error = ending && errorOf(ending);
  return {
    name: activity.name,
    status: ending && statusOf(ending),
    tolerance_met: met ?? null,
    tolerance: activity.tolerance ?? null,
    ...cappedOutput(ending?.output),
    ...(error && { error }),
  };
}
export type ProbeSummary = ReturnType<typeof probeSummary>;

const passSummary = (pass?: Pass) => (pass ? { met: pass.met, probes: pass.probes.map(probeSummary) } : null);

export const failuresOf = (steps: Pick<Step, "activity" | "ending">[]) =>
  steps.flatMap(({ activity, ending }) => {
    const error = ending && errorOf(ending);
    return error ? { name: activity.name, error } : [];
  });

function duringSummary(passes: Pass[]) {
  const unmet = passes.filter(({ met }) => !met);
  const names = unmet.flatMap(({ probes }) => probes.filter(({ met }) => !met).map(({ activity }) => activity.name));
  return {
    iterations: passes.length,
    unmet: unmet.length,
    first_unmet_iteration: passes.findIndex(({ met }) => !met) + 1 || null,
    unmet_probes: [...new Set(names)].sort(),
  };
}

function startedSections(spec: ExperimentSpec, history: History) {
  const { started, passes, method, rollbacks } = history;
  return {
    command: "run",
    source: started?.source ?? null,
    journal_path: started?.journal_path ?? null,
    events_path: started?.events_path ?? null,
    experiment: { title: started?.title ?? spec.experiment.title, dry: spec.dry },
    journal: journalSummary(spec, history),
    steady_state: {
      before: passSummary(passes.before[0]),
      during: duringSummary(passes.during),
      after: passSummary(passes.after[0]),
    },
    method: { count: method.length, failed: failuresOf(method) },
    rollbacks: {
      declared: spec.experiment.rollbacks?.length ?? 0,
      played: rollbacks.length,
      failed: failuresOf(rollbacks),
    },
    faults: [...history.faults.values()],
  };
}

export type StartedSections = ReturnType<typeof startedSections>;
export type Sections = { [Key in keyof StartedSections]: StartedSections[Key] | null };

export const NEVER_STARTED: Sections = {
  command: "run",
  source: null,
  journal_path: null,
  events_path: null,
  experiment: null,
  journal: null,
  steady_state: null,
  method: null,
  rollbacks: null,
  faults: null,
};

export const sectionsOf = (spec: ExperimentSpec, history: History): Sections =>
  history.started ? startedSections(spec, history) : NEVER_STARTED;
