import { messageOf } from "../core/errors.ts";
import type { RunEvent } from "../core/events.ts";
import type { Kind, Report } from "../core/kind.ts";
import { loadKind } from "../core/kinds/index.ts";
import { buildReport } from "../core/report.ts";
import type { Figures, StudyRow } from "./schema.ts";

/** Evidence that cannot be judged must still end its run, and never as a pass. */
export async function judgeRun(study: StudyRow, run_id: string, events: RunEvent[]) {
  const { plan, plan_hash } = study;
  const identity = { study_id: study.id, run_id, plan_hash };
  const kind = await loadKind(plan.kind);
  let report: Report;
  try {
    report = buildReport(kind, plan, identity, events);
  } catch (cause) {
    const message = `Its events could not be judged: ${messageOf(cause)}`;
    const blind: Kind = {
      ...kind,
      gates: () => ({ gates: [], limitations: [] }),
      judge: () => ({
        outcome: "aborted",
        verdict: message,
        exposed: false,
        warnings: [],
        limitations: [],
        sections: {},
      }),
    };
    const known = attempt(() => buildReport(blind, plan, identity, events)) ?? buildReport(blind, plan, identity, []);
    const error = { stage: "judge", type: "judge-failed", message };
    report = { ...known, outcome: "aborted", verdict: message, exit_code: 1, error };
  }
  const { conclusive } = report;
  const measured = conclusive ? attempt(() => kind.measure(plan.spec, report)) : null;
  const figures: Figures = { conclusive, basis: {}, measures: [], ...measured };
  return { report, figures };
}

function attempt<Result>(work: () => Result): Result | null {
  try {
    return work();
  } catch {
    return null;
  }
}
