import { desc, eq } from "drizzle-orm";
import type { Report } from "../core/kind.ts";
import type { Plan } from "../core/plan.ts";
import { getRun, listRuns } from "./runs.ts";
import { reports, runs } from "./schema.ts";
import { Denial, type Store } from "./store.ts";
import { getStudy } from "./studies.ts";

async function stored({ client }: Store, runId: string): Promise<string | undefined> {
  const { rows } = await client.execute({ sql: "select body from reports where run_id = ?", args: [runId] });
  return rows[0]?.[0] as string | undefined;
}

/** The report's JSON text. */
export async function runReport(store: Store, id: string): Promise<string> {
  const report = await stored(store, id);
  if (report) return report;
  const { status, finished_at } = await getRun(store, id);
  const settled = finished_at === null ? undefined : await stored(store, id);
  if (settled) return settled;
  const message = `${id} is ${status}, and has no report until it ends. \`shakedown show ${id}\` says how it stands.`;
  throw new Denial(409, "not-finished", message, { fields: { run_id: id, status } });
}

const LATEST = `
  select body, (select id from runs as later where later.study_id = runs.study_id and later.n > runs.n
    order by later.n desc limit 1) as newer
  from runs join reports on reports.run_id = runs.id where study_id = ? order by n desc limit 1`;

/** The report of the study's latest run that has ended, and the id of a `newer` run if one is still going. */
export async function studyReport(store: Store, id: string): Promise<{ text: string; newer: string | null }> {
  const read = async () => {
    const [row] = (await store.client.execute({ sql: LATEST, args: [id] })).rows;
    return row && { text: row.body as string, newer: row.newer as string | null };
  };
  const found = await read();
  if (found && !found.newer) return found;
  // Listing closes a run whose lease is over, which gives it a report.
  const [latest] = await listRuns(store, { study_id: id, limit: 1 });
  if (latest) return (await read()) ?? { text: await runReport(store, latest.id), newer: null };
  await getStudy(store, id);
  throw new Denial(404, "no-report", `${id} has not run, so it has no report. Run it with \`shakedown run ${id}\`.`);
}

/** A run's report with its plan. A study's id stands for its latest run that has ended. */
export async function judgedRun(store: Store, id: string): Promise<{ plan: Plan; report: Report }> {
  const report: Report = JSON.parse(
    id.startsWith("st_") ? (await studyReport(store, id)).text : await runReport(store, id),
  );
  return { plan: (await getStudy(store, report.study_id ?? "")).plan, report };
}

/** The figures of the latest runs of a name, oldest first. */
export async function trend({ db }: Store, name: string, limit: number) {
  const rows = await db
    .select({ run: runs, figures: reports.figures })
    .from(runs)
    .innerJoin(reports, eq(reports.run_id, runs.id))
    .where(eq(runs.name, name))
    .orderBy(desc(runs.n))
    .limit(limit);
  return rows.reverse();
}
