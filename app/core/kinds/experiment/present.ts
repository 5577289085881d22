import type { Block, Check } from "../../blocks.ts";
import type { Report } from "../../kind.ts";
import { formatDuration, plural } from "../../units.ts";
import { type ExperimentEvent, errorOf } from "./events.ts";
import { expectation, reading } from "./judge.ts";
import type { ProbeSummary, Sections, StartedSections } from "./sections.ts";
import { isTyped } from "./spec.ts";
import { brief } from "./values.ts";

/** One reading against the nearer end of its range. */
function intervalOf({ output: value, tolerance }: ProbeSummary): Check["interval"] {
  if (typeof value !== "number" || !isTyped(tolerance, "range")) return undefined;
  const [least, most] = tolerance.range as [number, number];
  return { value, low: value, high: value, threshold: value - least < most - value ? least : most, unit: "" };
}

function probeCheck(phase: string, probe: ProbeSummary): Check {
  const gave = probe.output_truncated ? `${probe.output_size} characters` : reading(probe.output, probe.tolerance);
  return {
    name: `${phase}: ${probe.name}`,
    status: probe.error ? "undecided" : probe.tolerance_met ? "held" : "broken",
    detail:
      probe.error ??
      `gave ${gave}, ${probe.tolerance_met ? "within" : "outside"} its tolerance ${expectation(probe.tolerance)}`,
    interval: intervalOf(probe),
  };
}

function checksOf({ before, during, after }: StartedSections["steady_state"]): Check[] {
  const { iterations, unmet, unmet_probes, first_unmet_iteration } = during;
  const misses = unmet > 0 ? `; ${unmet_probes.join(", ")} missed, first in check ${first_unmet_iteration}` : "";
  const continuous: Check = {
    name: "during: the steady state",
    status: unmet > 0 ? "broken" : "held",
    detail: `${iterations - unmet} of ${plural(iterations, "check")} held${misses}`,
  };
  return [
    ...(before?.probes ?? []).map((probe) => probeCheck("before", probe)),
    ...(iterations > 0 ? [continuous] : []),
    ...(after?.probes ?? []).map((probe) => probeCheck("after", probe)),
  ];
}

export function present({
  steady_state,
  method,
  rollbacks,
  faults,
  experiment,
  journal_path,
}: Report<Sections>): Block[] {
  if (!steady_state || !method || !rollbacks) return [];
  const unjudged = experiment?.dry === "probes" || experiment?.dry === "activities";
  const failed = [...method.failed, ...rollbacks.failed];
  const blocks: (Block | false)[] = [
    !unjudged && { type: "checks", title: "Steady state", items: checksOf(steady_state) },
    {
      type: "checks",
      title: "Proof that the faults landed",
      items: (faults ?? []).map(({ proxy, type, hits }) => ({
        name: `${type} on ${proxy}`,
        status: hits > 0 ? "held" : "undecided",
        detail: plural(hits, "hit"),
      })),
    },
    {
      type: "table",
      title: "Failed activities",
      columns: ["Activity", "Error"],
      rows: failed.map(({ name, error }) => ({ cells: [name, error], status: "broken" })),
    },
    {
      type: "facts",
      title: "Activities",
      detail: failed.length === 0,
      rows: [
        ["Method", `${method.count} started, ${method.failed.length} failed`],
        ["Rollbacks", `${rollbacks.played} of ${rollbacks.declared} played, ${rollbacks.failed.length} failed`],
        ...(journal_path ? [["Journal", journal_path] as [string, string]] : []),
      ],
    },
  ];
  return blocks.filter(
    (block): block is Block => block && ("items" in block ? block.items : "rows" in block ? block.rows : []).length > 0,
  );
}

export function narrate({
  type,
  data,
}: ExperimentEvent): { text: string; transient?: boolean; detail?: boolean } | null {
  if (type === "activity.started" && data.place !== "during") {
    const label = { method: "Method", rollbacks: "Rollback", before: "Probe", after: "Probe" }[data.place];
    return { text: `${label}: ${data.activity.name}${data.background ? " (in the background)" : ""}` };
  }
  if (type === "activity.completed" && errorOf(data)) {
    return { text: `  failed after ${formatDuration(data.duration * 1e3)}: ${errorOf(data)}` };
  }
  if (type === "activity.completed" && !data.skipped && !data.abandoned) {
    return { text: `  gave ${brief(data.output, 2_000)} in ${formatDuration(data.duration * 1e3)}`, detail: true };
  }
  if (type === "hypothesis.completed") {
    const met = data.probes.every((probe) => probe.met);
    const text = `The steady state ${met ? "holds" : "does not hold"} ${data.phase} the method`;
    return { text, transient: met && data.phase === "during" };
  }
  if (type === "safeguard.tripped") return { text: `The safeguard "${data.activity.name}" tripped` };
  return null;
}
