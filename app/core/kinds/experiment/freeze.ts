import { conform, suggest } from "../../conform.ts";
import { formatPath, type Refusable } from "../../document.ts";
import { Refusal } from "../../errors.ts";
import type { Frozen, StudyInput } from "../../kind.ts";
import { contentOf } from "./exact.ts";
import { isRef, Outline, PythonRuntime } from "./file.ts";
import { FAULT_CONTROL, nativeName } from "./native.ts";
import { Options } from "./options.ts";
import { createReader, refusingAs, tidy } from "./read.ts";
import {
  controlsOf,
  type Experiment,
  type ExperimentSpec,
  HYPOTHESIS,
  namedActivities,
  type Phase,
  probesOf,
} from "./spec.ts";
import { replaceStandIns } from "./stand-ins.ts";
import { truthy } from "./values.ts";
import { freezeVariables } from "./variables.ts";

const PHASES: Record<string, Phase[]> = {
  default: ["before", "after"],
  "before-method-only": ["before"],
  "after-method-only": ["after"],
  "during-method-only": ["during"],
  continuously: ["before", "during", "after"],
  continously: ["before", "during", "after"],
};

/** For what has no place in the study file. */
const elsewhere = (where: string, value: unknown): Refusable => ({
  value,
  refuse: (path, message, type = "InvalidExperiment") =>
    new Refusal({ stage: "validation", type, message: `${where}${formatPath(path)}: ${message}` }),
});

export function freeze(input: StudyInput): Frozen<ExperimentSpec> {
  const document = refusingAs(input.document, "InvalidExperiment");
  const options = conform(elsewhere("The option ", input.options), Options);
  const { runtime: ownRuntime, lock, runs_on, ...file } = conform(document, Outline, contentOf(input.document));
  const reader = createReader(input.document, file.controls ?? []);
  const { configuration, secrets, names, ...variables } = freezeVariables(document, reader, file, input.vars, options);
  const hypothesis = file[HYPOTHESIS];
  const parts = tidy({
    ...file,
    dry: null,
    configuration,
    secrets,
    [HYPOTHESIS]:
      hypothesis &&
      tidy({
        ...hypothesis,
        probes: reader.entries(hypothesis.probes, [HYPOTHESIS, "probes"], true),
        controls: reader.controls(hypothesis.controls, [HYPOTHESIS, "controls"]),
      }),
    method: reader.entries(file.method, ["method"]),
    rollbacks: reader.entries(file.rollbacks, ["rollbacks"]),
    controls: reader.controls(file.controls, ["controls"]),
  });
  const experiment = { ...parts, method: parts.method ?? [] } as Experiment;

  // A file's runtime block replaces that of the settings as a whole.
  const runtime = truthy(ownRuntime) ? ownRuntime : options.runtime;
  const strategy = options.hypothesis_strategy ?? runtime?.hypothesis?.strategy ?? "default";
  const phases = probesOf(experiment).length > 0 ? (PHASES[strategy] ?? []) : [];
  const continuous = phases.includes("during");
  const globals = createReader(elsewhere("The global control ", null), []);
  const spec: ExperimentSpec = {
    experiment,
    ...variables,
    env: options.env,
    global_controls: options.controls.map((control) => globals.control(control, [String(control.name)])),
    phases,
    frequency: continuous ? (options.hypothesis_frequency ?? 1) : 1,
    fail_fast: continuous && (options.fail_fast ?? false),
    rollback_strategy: options.rollback_strategy ?? runtime?.rollbacks?.strategy ?? "default",
    dry: options.dry ?? null,
    validation: options.validation,
    python: pythonRuntime(input.document, ownRuntime?.python),
    workdir: options.workdir,
    settings: options.settings,
  };
  checkReferences(input.document, spec);
  replaceStandIns(spec, ({ $secret }) => names.push($secret));
  return { name: experiment.title.trim().slice(0, 200), spec, secrets: names, lock, runs_on };
}

function pythonRuntime(document: Refusable, value: unknown): PythonRuntime | null {
  const atRuntime: Refusable = {
    value,
    refuse: (path, message) =>
      new Refusal({ ...document.refuse(path, message, "InvalidExperiment").failure, stage: "runtime" }),
  };
  const { dependencies, isolated, version } = conform(atRuntime, PythonRuntime, value ?? {}, ["runtime", "python"]);
  if (dependencies.length === 0 && !version) return null;
  return { dependencies, isolated: isolated || Boolean(version), version };
}

function checkReferences(document: Refusable, spec: ExperimentSpec): void {
  const { experiment } = spec;
  const named = namedActivities(experiment);
  const hasProxies = controlsOf(spec).some(({ provider }) => provider.module === FAULT_CONTROL);
  const lists = [
    { base: [HYPOTHESIS, "probes"], entries: probesOf(experiment) },
    { base: ["method"], entries: experiment.method },
    { base: ["rollbacks"], entries: experiment.rollbacks ?? [] },
  ];
  for (const { base, entries } of lists) {
    for (const [at, entry] of entries.entries()) {
      const refuse = (key: string, message: string) => document.refuse([...base, at, key], message, "InvalidActivity");
      if (!isRef(entry)) {
        if (hasProxies || nativeName(entry.provider) !== "fault_control.set_faults") continue;
        throw refuse(
          "provider",
          `set_faults needs proxies. Declare them in a control whose module is ${FAULT_CONTROL}.`,
        );
      }
      if (named.has(entry.ref)) continue;
      const near = suggest(entry.ref, [...named.keys()].slice(0, 50));
      throw refuse("ref", `no method activity or hypothesis probe is named "${entry.ref}".${near}`);
    }
  }
}
