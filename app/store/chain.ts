import { type SQL, sql } from "drizzle-orm";
import { type CommonEvents, link, type RunEvent } from "../core/events.ts";
import { judgeRun } from "./judge.ts";
import { type RunRow, runs } from "./schema.ts";
import type { Store } from "./store.ts";
import { getStudy } from "./studies.ts";
import { announced, audited, type Deed, IF_CHANGED } from "./write.ts";

/** A page ends with the event that takes it past this size, which keeps a reply within a Worker's memory. */
const PAGE_BYTES = 4 * 2 ** 20;
const WHOLE_PAGE = 50_000;

/** The JSON text of the events after a number, joined by commas. One row comes back, however many there are. */
export async function readPage({ db }: Store, runId: string, after: number, limit: number) {
  const [page] = await db.all<{ text: string | null; last: number | null; more: number }>(sql`
    select group_concat(body) as text, max(seq) as last,
      max(seq) < (select max(seq) from events where run_id = ${runId}) as more
    from (
      select seq, body from events where run_id = ${runId} and seq > ${after} and seq <= (
        select max(seq) from (
          select seq, sum(octet_length(body)) over (order by seq) - octet_length(body) as before
          from events where run_id = ${runId} and seq > ${after} and seq <= ${after + limit})
        where before < ${PAGE_BYTES})
      order by seq)`);
  return { text: page?.text ?? "", next: page?.last ?? after, more: Boolean(page?.more) };
}

export async function* readPages(store: Store, runId: string): AsyncGenerator<string> {
  for (let page = { text: "", next: 0, more: true }; page.more; ) {
    page = await readPage(store, runId, page.next, WHOLE_PAGE);
    yield page.text;
  }
}

export async function readEvents(store: Store, run: RunRow): Promise<RunEvent[]> {
  const pages: RunEvent[][] = [];
  if (run.acknowledged > 0) for await (const text of readPages(store, run.id)) pages.push(JSON.parse(`[${text}]`));
  return pages.flat();
}

/** Holds while nothing has happened to the run since it was read. */
export const unchanged = (run: RunRow): SQL =>
  sql`runs.id = ${run.id} and runs.attempt = ${run.attempt} and runs.acknowledged = ${run.acknowledged}
    and runs.finished_at is null`;

export function appended({ db }: Store, run: RunRow, events: RunEvent[], guard: SQL) {
  return db.run(sql`
    insert into events (run_id, seq, body)
    select ${run.id}, ${run.acknowledged + 1} + key, value from json_each(${JSON.stringify(events)})
    where exists (select 1 from runs where ${guard})`);
}

export type Closing = { [Type in keyof CommonEvents]: [Type, CommonEvents[Type]] }[keyof CommonEvents];

/** Events that the control plane itself adds to a chain. */
export function closingEvents(run: RunRow, ...facts: Closing[]): RunEvent[] {
  const events: RunEvent[] = [];
  for (const [type, data] of facts) {
    const seq = run.acknowledged + events.length + 1;
    events.push(link(events.at(-1)?.hash ?? run.head, { seq, at: Date.now(), type, data }));
  }
  return events;
}

export const NOTHING_TO_UNDO: Closing = ["run.finished", { cleanup: { status: "clean", items: [] } }];

/** Stores a run's last events, its report and its end in one step, so that no ended run lacks a report. */
export async function closeRun(
  store: Store,
  run: RunRow,
  last: RunEvent[],
  { guard = unchanged(run), acknowledged = run.acknowledged } = {},
): Promise<boolean> {
  const { db } = store;
  const study = await getStudy(store, run.study_id);
  const { report, figures } = await judgeRun(study, run.id, (await readEvents(store, run)).concat(last));
  const { outcome, verdict, exit_code, conclusive } = report;
  const lost = last.at(-1)?.type === "run.lost";
  const news = { run_id: run.id, study_id: study.id, name: run.name, outcome, verdict, exit_code, conclusive };
  const deed: Deed = { action: lost ? "run.lost" : "run.finished", subject: run.id, detail: { outcome } };
  const [, , closed] = await db.batch([
    appended(store, run, last, guard),
    db.run(sql`
      insert into reports (run_id, figures, body)
      select ${run.id}, ${JSON.stringify(figures)}, ${JSON.stringify(report)} where ${IF_CHANGED}`),
    db
      .update(runs)
      .set({
        ...{ outcome, verdict, exit_code, acknowledged, finished_at: Date.now(), lease_until: null },
        ...{ status: lost ? "lost" : "finished", holds_lock: lost },
      })
      .where(sql`id = ${run.id} and ${IF_CHANGED}`),
    audited(store, acknowledged > run.acknowledged ? (run.holder ?? "") : "control plane", deed),
    announced(store, "run.finished", { ...news, cleanup: report.cleanup.status }),
  ]);
  for (const topic of [run.id, "queue", "outbox"]) store.signals.notify(topic);
  return closed.rowsAffected > 0;
}
