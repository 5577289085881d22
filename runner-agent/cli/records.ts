import type { Report } from "../../app/core/kind.ts";
import type { Scope } from "../../app/core/scope.ts";
import { type ControlPlane, unwrap } from "../jobs/client.ts";
import { usage } from "./failure.ts";

export type Study = Scope & { study_id: string };

/** Ids go into paths, so only what looks like one is sent. */
export function idOf(text: string, ...prefixes: ("st" | "run")[]): string {
  if (/^[a-z]+_\w+$/.test(text) && prefixes.some((prefix) => text.startsWith(`${prefix}_`))) return text;
  const forms = prefixes.map((prefix) => `${prefix}_...`).join(" or ");
  throw usage(`"${text}" is not an id of the form ${forms} Find one with: shakedown list`);
}

export const isRunId = (id: string) => id.startsWith("run_");

export const fetchStudy = ({ api }: ControlPlane, id: string) =>
  unwrap(api.v1.studies[":id"].$get({ param: { id: idOf(id, "st") } }));

const reportPath = (id: string) => `/v1/${isRunId(idOf(id, "st", "run")) ? "runs" : "studies"}/${id}/report`;

/** A run's report, or a study's latest. */
export async function fetchReport(plane: ControlPlane, id: string): Promise<Report> {
  return unwrap(plane.fetch(reportPath(id)));
}

export async function fetchBundle(plane: ControlPlane, id: string) {
  const run = isRunId(idOf(id, "run", "st")) ? id : (await fetchReport(plane, id)).run_id;
  return unwrap(plane.api.v1.runs[":id"].bundle.$get({ param: { id: String(run) } }));
}
