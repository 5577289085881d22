import { existsSync } from "node:fs";
import { parse } from "node:path";
import type { ComparedRun } from "../../app/core/compare.ts";
import type { ControlPlane } from "../jobs/client.ts";
import { readBundle } from "./bundle-file.ts";
import { fetchReport, fetchStudy } from "./records.ts";

/** Lends a control plane. It is asked only for an id, so that bundles need no database. */
type WithPlane = (use: (plane: ControlPlane) => Promise<ComparedRun>) => Promise<ComparedRun>;

/** One side of a comparison: a bundle's path, a run, or a study for its latest run. */
export async function loadCompared(name: string, withPlane: WithPlane, label?: string): Promise<ComparedRun> {
  if (existsSync(name) || !/^(st|run)_\w+$/.test(name))
    return { ...(await readBundle(name)), label: label ?? parse(name).name };
  return withPlane(async (plane) => {
    const report = await fetchReport(plane, name);
    return { plan: (await fetchStudy(plane, String(report.study_id))).plan, report, label: label ?? name };
  });
}
