import type { Run } from "../../app/api/views.ts";
import type { Report } from "../../app/core/kind.ts";
import { isRunId, NEWER_RUN, reportPath } from "../../app/core/protocol.ts";
import { table } from "../../app/report/terminal.ts";
import { formatTime } from "../../app/report/words.ts";
import { type ControlPlane, unwrap } from "../jobs/client.ts";
import { usage } from "./failure.ts";

/** Ids go into paths, so only what looks like one is sent. */
export function idOf(text: string, ...prefixes: ("st" | "run")[]): string {
  if (/^[a-z]+_\w+$/.test(text) && prefixes.some((prefix) => text.startsWith(`${prefix}_`))) return text;
  const forms = prefixes.map((prefix) => `${prefix}_...`).join(" or ");
  throw usage(`"${text}" is not an id of the form ${forms}\nFind one with: shakedown list`);
}

export const fetchStudy = ({ api }: ControlPlane, id: string) =>
  unwrap(api.v1.studies[":id"].$get({ param: { id: idOf(id, "st") } }));

/** A run's report, or a study's latest. `say` is told if a newer run is still going. */
export async function fetchReport(plane: ControlPlane, id: string, say?: (line: string) => void): Promise<Report> {
  const reply = await plane.fetch(reportPath(idOf(id, "st", "run")));
  const newer = reply.headers.get(NEWER_RUN);
  if (newer) say?.(`This is an earlier run's report: ${newer} is newer, and has not ended.`);
  return unwrap(reply) as Promise<Report>;
}

/** The consent under which a report's run was started. */
export async function consentsOf(plane: ControlPlane, { study_id, run_id }: Report) {
  if (!study_id || !run_id) return [];
  const [study, run] = await Promise.all([
    fetchStudy(plane, study_id),
    unwrap(plane.api.v1.runs[":id"].$get({ param: { id: run_id } })),
  ]);
  return study.consents.filter(({ consent_id }) => consent_id === run.consent_id);
}

export async function fetchBundle(plane: ControlPlane, id: string) {
  const run = isRunId(idOf(id, "run", "st")) ? id : (await fetchReport(plane, id)).run_id;
  return unwrap(plane.api.v1.runs[":id"].bundle.$get({ param: { id: String(run) } }));
}

export const stateOf = (run: Run): string => run.outcome ?? run.status;

export function runTable(runs: Run[]): string {
  const rows = runs.map((run) => [run.run_id, run.name, formatTime(run.created_at), run.requested_by, stateOf(run)]);
  return table(["Run", "Name", "Queued", "By", "State"], rows);
}
