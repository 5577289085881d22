import { isRunId } from "../../../app/core/protocol.ts";
import { facts, painter, renderScope, table } from "../../../app/report/terminal.ts";
import { formatTime } from "../../../app/report/words.ts";
import { unwrap } from "../../jobs/client.ts";
import type { Handler } from "../command.ts";
import { withControlPlane } from "../connect.ts";
import { screen } from "../output.ts";
import { fetchStudy, idOf, runTable } from "../records.ts";

const show: Handler = ({ args: [id = ""], flags, out }) =>
  withControlPlane(flags, async (plane) => {
    const { color, width } = screen();
    if (isRunId(idOf(id, "st", "run"))) {
      const run = await unwrap(plane.api.v1.runs[":id"].$get({ param: { id } }));
      const rows = Object.entries({
        Run: run.run_id,
        Study: `${run.name} (${run.study_id})`,
        Status: run.status,
        Queued: `${formatTime(run.created_at)} by ${run.requested_by}`,
        Started: run.started_at && `${formatTime(run.started_at)} on ${run.runner}, with the seed ${run.seed}`,
        Stop: run.stop && [run.stop.kind, run.stop.name, run.stop.reason].filter(Boolean).join(": "),
        Ended: run.finished_at && formatTime(run.finished_at),
        Outcome: run.outcome && `${run.outcome}: ${run.verdict}`,
        Lock: run.holds_lock && `holds "${run.lock}"`,
      }).filter((row): row is [string, string] => Boolean(row[1]));
      out.result(run, facts(rows, painter(color), width).join("\n"));
      return 0;
    }
    const study = await fetchStudy(plane, id);
    const consents = study.consents.map(({ consent_id, person, status, used, runs, branch, expires_at }) => [
      ...[consent_id, person, status, `${used} of ${runs ?? "any"}`, formatTime(expires_at)],
      branch ? `branch ${branch}` : "this plan",
    ]);
    const parts = [
      renderScope(study, { color, width }).trimEnd(),
      consents.length > 0
        ? table(["Consent", "By", "Status", "Runs", "Expires", "Covers"], consents)
        : "Nobody has approved it.",
      study.runs.length > 0 ? runTable(study.runs) : "It has not run.",
    ];
    out.result(study, parts.join("\n\n"));
    return 0;
  });
export default show;
