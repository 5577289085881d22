import type { Kind } from "../../kind.ts";
import type { Note } from "../../outcome.ts";
import { describe } from "./describe.ts";
import type { ExperimentEvents } from "./events.ts";
import { freeze } from "./freeze.ts";
import { judge } from "./judge.ts";
import { measure } from "./measure.ts";
import { misspeltSections } from "./misspelt.ts";
import { FAULT_CONTROL } from "./native.ts";
import { narrate, present } from "./present.ts";
import { RUN_SCHEMA, type Sections } from "./sections.ts";
import { controlsOf, type ExperimentSpec } from "./spec.ts";

export { ExperimentFile } from "./file.ts";

function limitationsOf(spec: ExperimentSpec): Note[] {
  const { experiment, rollback_strategy, ignored } = spec;
  const proxied = controlsOf(spec).some(({ provider }) => provider.module === FAULT_CONTROL);
  const conditional = experiment.rollbacks && (rollback_strategy === "never" || rollback_strategy === "deviated");
  const notes = {
    "exposure-by-status":
      !proxied && "An action counts as landed when it reports success. Nothing measures its effect.",
    "latency-once":
      proxied &&
      JSON.stringify(experiment.method).includes('"latency"') &&
      "A TCP latency fault delays each connection once, so a client that keeps its connections alive barely meets it. A jitter fault delays every call.",
    "rollbacks-conditional":
      conditional && `Under the rollback strategy "${rollback_strategy}", a fault can be left in place.`,
    "override-ignored":
      ignored.length > 0 && `The file does not declare ${ignored.join(", ")}, so the value given is not used.`,
  };
  return Object.entries(notes).flatMap(([code, message]) => (message ? { code, message } : []));
}

export const experiment: Kind<ExperimentSpec, ExperimentEvents, Sections> = {
  reportSchema: RUN_SCHEMA,
  syntax: { version: "1.1", uniqueKeys: false },
  freeze,
  // Whatever upstream would run is run. Weak evidence shows in the report, as a run that is not conclusive.
  gates: (spec) => ({ gates: [], limitations: [...limitationsOf(spec), ...misspeltSections(spec.experiment)] }),
  describe,
  judge,
  present,
  narrate,
  measure,
};
