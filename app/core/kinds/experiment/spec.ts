import { isRecord } from "../../document.ts";
import { type Activity, type Control, type Entry, isRef, type Provider, type PythonRuntime } from "./file.ts";
import type { DRY_MODES, ROLLBACK_STRATEGIES } from "./strategies.ts";
import type { Values } from "./values.ts";

export const HYPOTHESIS = "steady-state-hypothesis";
export type Phase = "before" | "during" | "after";

/** The file without its defaults and with a stand-in for each secret. Controls see it, and may change it. */
export interface Experiment extends Values {
  title: string;
  description: string;
  configuration?: Values;
  secrets?: Values;
  [HYPOTHESIS]?: { title: string; probes?: Entry[]; controls?: Control[] };
  method: Entry[];
  rollbacks?: Entry[];
  controls?: Control[];
}

export interface ExperimentSpec {
  experiment: Experiment;
  /** Configuration from `--var` and var files. */
  overrides: Values;
  /** From dotenv var files: a value where the configuration reads it, and otherwise a stand-in. */
  env: Values;
  /** The plan's maps have no order, so the two orders that matter are written out. */
  order: { dynamic: string[]; secrets: string[] };
  /** From the settings file and `--control-file`. */
  global_controls: Control[];
  phases: Phase[];
  frequency: number;
  fail_fast: boolean;
  rollback_strategy: (typeof ROLLBACK_STRATEGIES)[number];
  dry: (typeof DRY_MODES)[number] | null;
  /** False skips the checks that depend on the machine. */
  validation: boolean;
  python: PythonRuntime | null;
  /** On a runner, the working directory, from the file's folder. A local run uses the current one. */
  workdir: string;
  /** A local settings file, for notifications and for controls that ask for it. */
  settings: string | null;
  /** Overrides that the file does not declare. */
  ignored: string[];
}

export const probesOf = (experiment: Experiment): Entry[] => experiment[HYPOTHESIS]?.probes ?? [];

export const activitiesOf = (experiment: Experiment): Activity[] =>
  [...probesOf(experiment), ...experiment.method, ...(experiment.rollbacks ?? [])].filter(
    (entry): entry is Activity => !isRef(entry),
  );

/** What a `ref` can name. The last of a name wins, and a hypothesis probe beats a method activity. */
export function namedActivities(experiment: Experiment): Map<string, Activity> {
  const own = [...experiment.method, ...probesOf(experiment)].filter((entry): entry is Activity => !isRef(entry));
  return new Map(own.map((activity) => [activity.name, activity]));
}

export const controlsOf = ({ experiment, global_controls }: ExperimentSpec): Control[] => [
  ...global_controls,
  ...(experiment.controls ?? []),
  ...(experiment[HYPOTHESIS]?.controls ?? []),
  ...activitiesOf(experiment).flatMap((activity) => activity.controls ?? []),
];

export const isTyped = <Type extends string>(value: unknown, type: Type): value is Values & { type: Type } =>
  isRecord(value) && value.type === type;

/** An activity's provider, and that of its tolerance if that is a probe. */
export function providersOf(activity: Activity): Provider[] {
  const { provider, tolerance } = activity;
  return isTyped(tolerance, "probe") && isRecord(tolerance.provider)
    ? [provider, tolerance.provider as Provider]
    : [provider];
}
