import { type ExperimentEvent, statusOf, timestamp } from "./events.ts";
import { History } from "./history.ts";
import { journalSummary } from "./journal.ts";
import { cappedOutput, probeSummary } from "./sections.ts";
import type { ExperimentSpec } from "./spec.ts";

const PLAIN = ["method.started", "method.completed", "rollbacks.started", "rollbacks.completed"];

/** Turns one run's events, as they come, into the lines of upstream's events file. */
export function eventLines(spec: ExperimentSpec): (event: ExperimentEvent) => object[] {
  const history = new History();

  function lineOf({ type, data }: ExperimentEvent): [type: string, fields?: object] | null {
    if (PLAIN.includes(type)) return [type.replace(".", "-")];
    if (type === "experiment.started") return ["run-started", { title: data.title }];
    if (type === "hypothesis.started") return ["hypothesis-started", data];
    if (type === "hypothesis.completed") {
      const passes = history.passes[data.phase];
      const probes = passes
        .at(-1)
        ?.probes.map((step) => ({ ...probeSummary(step), tolerance: undefined, error: undefined }));
      const iteration = data.phase === "during" ? passes.length : undefined;
      return ["hypothesis-completed", { phase: data.phase, iteration, met: passes.at(-1)?.met, probes }];
    }
    if (type === "activity.started" || type === "activity.completed") {
      const activity = history.steps.get(data.id)?.activity;
      const named = { name: activity?.name, activity_type: activity?.type };
      if (type === "activity.started") return ["activity-started", { ...named, background: data.background }];
      const { duration, output, exception } = data;
      return [
        "activity-completed",
        { ...named, status: statusOf(data), duration, ...cappedOutput(output), error: exception?.join("") },
      ];
    }
    if (type === "run.interrupted") {
      const bySignal = data.kind === "safeguard" || (data.kind === "signal" && data.name !== "SIGTERM");
      return [bySignal ? "run-signal-exit" : "run-interrupted"];
    }
    if (type !== "run.finished" && type !== "run.lost") return null;
    const { status, deviated } = journalSummary(spec, history);
    return ["run-finished", { status, deviated }];
  }

  return (event) => {
    history.add(event);
    const line = history.started && lineOf(event);
    return line ? [{ type: line[0], timestamp: timestamp(event.at), ...line[1] }] : [];
  };
}
