import { type SQL, sql } from "drizzle-orm";
import { GATE } from "../core/errors.ts";
import { type CommonEvents, link, type RunEvent } from "../core/events.ts";
import type { Kind, Report } from "../core/kind.ts";
import { loadKind } from "../core/kinds/index.ts";
import { buildReport } from "../core/report.ts";
import { readEvents } from "./chain.ts";
import { type Figures, type RunRow, runs } from "./schema.ts";
import type { Store } from "./store.ts";
import { getStudy } from "./studies.ts";
import { announced, audited, IF_CHANGED } from "./write.ts";

export type Closing = { [Type in keyof CommonEvents]: [Type, CommonEvents[Type]] }[keyof CommonEvents];

export const NOTHING_TO_UNDO: Closing = ["run.finished", { cleanup: { status: "clean", items: [] } }];

/** Holds while nothing has happened to the run since it was read. */
export const unchanged = (run: RunRow): SQL =>
  sql`runs.id = ${run.id} and runs.attempt = ${run.attempt} and runs.holder is ${run.holder}
    and runs.acknowledged = ${run.acknowledged} and runs.finished_at is null`;

/** Events that the control plane itself adds to a chain. */
export function closingEvents(run: RunRow, ...facts: Closing[]): RunEvent[] {
  const events: RunEvent[] = [];
  for (const [type, data] of facts) {
    const seq = run.acknowledged + events.length + 1;
    events.push(link(events.at(-1)?.hash ?? run.head, { seq, at: Date.now(), type, data }));
  }
  return events;
}

/** Stores a run's last events, its report and its end in one step, so that no ended run lacks a report. */
export async function closeRun(
  store: Store,
  run: RunRow,
  last: RunEvent[],
  { guard = unchanged(run), acknowledged = run.acknowledged } = {},
): Promise<boolean> {
  const { db } = store;
  const { plan, plan_hash } = await getStudy(store, run.study_id);
  const kind = await loadKind(plan.kind);
  const ids = { study_id: run.study_id, run_id: run.id };
  const events = (await readEvents(store, run)).concat(last);
  const report = buildReport(kind, plan, { ...ids, plan_hash }, events);
  const { outcome, conclusive, verdict, exit_code } = report;
  const result = { outcome, conclusive, verdict, exit_code };
  const lost = last.at(-1)?.type === "run.lost";
  const ended = { status: lost ? "lost" : "finished", holds_lock: lost, lease_until: null } as const;
  const person = acknowledged > run.acknowledged ? (run.holder ?? "") : "control plane";
  // What was refused before anything was disturbed has not spent its consent.
  const untouched = events.every(({ type }) => type.startsWith("run."));
  const refund =
    outcome === "error" && (exit_code >= GATE.notReady || (untouched && report.error?.stage === "policy")) ? 1 : 0;

  const [stored] = await db.batch([
    db.run(sql`
      insert into events (run_id, seq, body)
      select ${run.id}, ${run.acknowledged + 1} + key, value from json_each(${JSON.stringify(last)})
      where exists (select 1 from runs where ${guard})`),
    db.run(sql`
      insert into reports (run_id, figures, body)
      select ${run.id}, ${JSON.stringify(figuresOf(kind, plan.spec, report))}, ${JSON.stringify(report)}
      where ${IF_CHANGED}`),
    db
      .update(runs)
      .set({ ...result, ...ended, acknowledged, finished_at: Date.now() })
      .where(sql`id = ${run.id} and ${IF_CHANGED}`),
    db.run(sql`update consents set used = used - ${refund} where id = ${run.consent_id} and ${IF_CHANGED}`),
    audited(store, person, { action: `run.${ended.status}`, subject: run.id, detail: { outcome } }),
    announced(store, "run.finished", { ...ids, name: run.name, ...result, cleanup: report.cleanup.status }),
  ]);
  for (const topic of [run.id, "queue", "outbox"]) store.signals.notify(topic);
  return stored.rowsAffected > 0;
}

/** A trend can do without a run's figures, and the run must end whatever becomes of them. */
function figuresOf(kind: Kind, spec: unknown, report: Report): Figures {
  const none = { basis: {}, measures: [] };
  try {
    return report.conclusive ? kind.measure(spec, report) : none;
  } catch {
    return none;
  }
}
