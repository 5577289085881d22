import type { EventOf } from "../../events.ts";
import { hashOf } from "../../hash.ts";
import type { Kind, Measure } from "../../kind.ts";
import { formatDuration } from "../../units.ts";
import { describe, gates } from "./describe.ts";
import type { AgentEvents } from "./events.ts";
import { freeze } from "./freeze.ts";
import { type AgentReport, judge } from "./judge.ts";
import { present } from "./present.ts";
import type { AgentSpec } from "./schema.ts";

export const agent: Kind<AgentSpec, AgentEvents, AgentReport> = {
  freeze,
  gates,
  describe,
  judge,
  present,
  narrate,
  measure,
};

function narrate({ type, data }: EventOf<AgentEvents>) {
  switch (type) {
    case "agent.prepared":
      return { text: `Workspace of ${data.commit.slice(0, 12)} ready, in ${data.sandbox}.` };
    case "agent.started":
      return { text: `Repetition ${data.repetition}: ${data.baseline ? "baseline" : "with faults"}`, transient: true };
    case "agent.fault":
      return { text: `Repetition ${data.repetition}: ${data.id} hit ${data.target}`, transient: true };
    case "agent.finding":
      return { text: `Repetition ${data.repetition}: ${data.rule}, seen by the ${data.seen_by}` };
    case "agent.finished": {
      const result = data.stopped?.reason ?? `verify exited ${data.verify_exit_code}`;
      return { text: `Repetition ${data.repetition}: ${result} (${formatDuration(data.duration_ms)})` };
    }
    default:
      return null;
  }
}

/** The agent's command may differ between two runs, since that is what one compares. */
function measure({ faults, probes, verify }: AgentSpec, report: AgentReport) {
  const { score, score_interval } = report;
  const measures = report.probes.flatMap(({ id, pass_rate, interval, passes, evaluated }): Measure[] =>
    pass_rate === null || !interval
      ? []
      : [{ name: id, better: "higher", value: pass_rate, ...interval, text: `${id} in ${passes} of ${evaluated}` }],
  );
  if (score !== null && score_interval) {
    measures.unshift({ name: "score", better: "higher", value: score, ...score_interval, text: `scores ${score}` });
  }
  return { basis: { faults: hashOf(faults).slice(0, 12), probes: hashOf(probes).slice(0, 12), verify }, measures };
}
