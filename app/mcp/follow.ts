import * as z from "zod";
import { type EventOf, ofType } from "../core/events.ts";
import type { Report } from "../core/kind.ts";
import { loadKind } from "../core/kinds/index.ts";
import type { Scope } from "../core/scope.ts";
import { type ApiFetch, ask } from "./api.ts";
import { compactReport, NOTICE } from "./compact.ts";

/** Clients give up on a call after 60 s. */
export const Wait = z.number().min(0).max(45).default(30).describe("Seconds to wait for the end of the run");

// Each look is a few database calls, and a Worker may make 50 in a request.
const LOOKS = 8;
const PAGES = 3;
const LINES = 20;

interface Run {
  run_id: string;
  study_id: string;
  status: string;
}

const isOver = ({ status }: Run) => status === "finished" || status === "lost";

async function progressOf(fetch: ApiFetch, run: Run, after: number) {
  const { plan } = await ask<Scope>(fetch, `/v1/studies/${run.study_id}`);
  const kind = await loadKind(plan.kind);
  let told: { text: string; transient?: boolean }[] = [];
  for (let page = 0; page < PAGES; page++) {
    const path = `/v1/runs/${run.run_id}/events?after=${after}`;
    const { events, next } = await ask<{ events: EventOf[]; next: number }>(fetch, path);
    if (events.length === 0) break;
    const warnings = ofType(events, "run.warning").map(({ data }) => ({ text: `warning: ${data.message}` }));
    told = [...told, ...warnings, ...events.flatMap((event) => kind.narrate(event) ?? [])];
    after = next;
  }
  const lines = told.filter(({ transient }, index) => !transient || index === told.length - 1).map(({ text }) => text);
  return { after, notice: NOTICE, untrusted_progress: lines.slice(-LINES).map((line) => line.slice(0, 400)) };
}

interface Waiting {
  seconds: number;
  after?: number;
  signal: AbortSignal;
  /** Cuts the wait short, for a caller that learns of the end sooner than a look would. */
  ended?: Promise<unknown>;
}

/** The report once the run has ended, and until then its progress since `after`. */
export async function follow(fetch: ApiFetch, id: string, { seconds, after = 0, signal, ended }: Waiting) {
  const look = () => ask<Run>(fetch, `/v1/runs/${id}`);
  let run = await look();
  // The pauses grow, and add up to the whole wait.
  for (let turn = 1; turn <= LOOKS && seconds > 0 && !isOver(run) && !signal.aborted; turn++) {
    await new Promise((resolve) => {
      setTimeout(resolve, (seconds * 1e3 * (2 * turn - 1)) / LOOKS ** 2);
      ended?.then(resolve);
    });
    run = await look();
  }
  const { run_id, study_id, status } = run;
  if (isOver(run)) return { status, ...(await compactReport(await ask<Report>(fetch, `/v1/runs/${id}/report`))) };
  const next = status === "queued" ? "It waits for a runner, or for its lock. " : "";
  const progress = await progressOf(fetch, run, after);
  return { run_id, study_id, status, ...progress, next: `${next}Call follow with this run_id and after.` };
}
