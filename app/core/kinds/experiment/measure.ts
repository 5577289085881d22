import { isRecord } from "../../document.ts";
import { hashOf } from "../../hash.ts";
import type { Measure, Report } from "../../kind.ts";
import { plural } from "../../units.ts";
import type { Sections } from "./sections.ts";
import { type ExperimentSpec, probesOf } from "./spec.ts";

/** A probe is one sample, with no noise to go by, so runs are compared by what held and not by outputs. */
export function measure({ experiment, phases, dry }: ExperimentSpec, { steady_state }: Report<Sections>) {
  const held = (name: string, met: boolean, text: string): Measure => {
    const value = Number(met);
    return { name, better: "higher", value, low: value, high: value, text };
  };
  const after = (steady_state?.after?.probes ?? []).map(({ name, tolerance_met }) =>
    held(`after: ${name}`, tolerance_met === true, `"${name}" ${tolerance_met ? "holds" : "misses"} after the method`),
  );
  const during = steady_state?.during;
  const continuous = during?.iterations
    ? [
        held(
          "during",
          during.unmet === 0,
          `misses ${during.unmet} of ${plural(during.iterations, "check")} during the method`,
        ),
      ]
    : [];
  const shape = (entries: unknown[]) =>
    hashOf(entries.map((entry) => (isRecord(entry) ? { ...entry, name: null } : entry))).slice(0, 12);
  return {
    basis: {
      method: shape(experiment.method),
      probes: shape(probesOf(experiment)),
      phases: phases.join(", "),
      "dry mode": dry ?? "none",
    },
    measures: [...continuous, ...after],
  };
}
