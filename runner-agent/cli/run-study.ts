import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import type { Study } from "../../app/api/views.ts";
import { GATE, gateRefusal, Refusal } from "../../app/core/errors.ts";
import type { Report } from "../../app/core/kind.ts";
import { loadKind } from "../../app/core/kinds/index.ts";
import { dryReport } from "../../app/core/report.ts";
import { loadFrontend } from "../engines/index.ts";
import { persist, unwrap } from "../jobs/client.ts";
import { recoverAbandoned } from "../jobs/recover.ts";
import { listFlag } from "../list-flag.ts";
import { usage } from "./failure.ts";
import { follow } from "./follow.ts";
import { givenKindFlags } from "./kind-flags.ts";
import { wholeFlag } from "./options.ts";
import { watchProgress } from "./progress.ts";
import { fetchReport, fetchStudy } from "./records.ts";
import { runHere } from "./run-here.ts";
import { openFile, originOf, readSource } from "./study-file.ts";
import { type Caller, submit } from "./submit.ts";

export type Ending = { study: Study; report: Report } | { queued: { run_id: string; study_id: string } } | null;

/** Takes a file or a stored study through scope, consent and run to its report. Null if it printed a listing. */
export async function runStudy(target: string, caller: Caller): Promise<Ending> {
  const { plane, flags, out } = caller;
  const seed = wholeFlag(flags, "seed", 0, 2 ** 32 - 1);
  if (flags.detach && plane.local) throw usage("--detach needs a server to leave the run with. Add --server URL.");

  const stored = /^st_\w+$/.test(target) && !existsSync(target);
  const text = stored ? undefined : await readSource(target, flags);
  if (text !== undefined) caller.onRead?.(text);
  const study =
    text === undefined ? await frozenStudy(target, caller) : await submit(await openFile(target, text, flags), caller);
  if (!study) return null;
  const { plan, study_id, plan_hash, consent_phrase, description } = study;
  const kind = await loadKind(plan.kind);
  const dry = () => {
    const report = dryReport(kind, plan, { study_id, run_id: null, plan_hash });
    return { study, report: { ...report, consent_phrase, description } };
  };
  if (flags.dryRun) return dry();

  const frontend = await loadFrontend(plan.kind);
  const progress = flags.detach ? null : watchProgress(kind, plan, frontend, out, listFlag(flags.eventsFile)[0]);
  // A dead run may have left a fault on the same target, and may still hold its lock.
  if (plane.local) await recoverAbandoned(plane, AbortSignal.timeout(10_000));

  const phrases = listFlag(flags.consent);
  const route = plane.api.v1.studies[":id"];
  const param = { id: study_id };
  const invoked = plane.local && !stored && !kind.consent && phrases.length === 0;
  for (const json of invoked ? [{ invocation: true as const }] : phrases.map((phrase) => ({ phrase }))) {
    await unwrap(route.consents.$post({ param, json }));
  }

  const once = { headers: { "idempotency-key": randomUUID() } };
  const queue = () => unwrap(route.runs.$post({ param, json: { seed } }, plane.local ? {} : once));
  // A file may need a further phrase just to be scoped, and its own is not known until then.
  const untyped = stored ? phrases.length === 0 : !phrases.some((phrase) => phrase.trim() === consent_phrase);
  const run = await (plane.local ? queue() : persist(queue, AbortSignal.timeout(5_000))).catch((error) => {
    if (kind.consent && untyped && error instanceof Refusal && error.exitCode === GATE.consent) return null;
    throw error;
  });
  // A kind with a phrase of its own is dry until somebody has typed it.
  if (!run) return dry();
  caller.onQueued?.(run);
  if (!progress) return { queued: { run_id: run.run_id, study_id } };

  const here = { ...caller, flags: { ...flags, source: stored ? study.path : originOf(target) } };
  if (plane.local) await runHere(run.run_id, plan, here, { onEvent: progress.onEvent, studyText: text });
  else await follow(run.run_id, caller, progress.onEvent);
  const report = await fetchReport(plane, run.run_id);
  await frontend.afterRun?.({ plan, report, events: progress.events, flags });
  return { study, report };
}

function frozenStudy(id: string, { plane, flags }: Caller): Promise<Study> {
  const frozen = givenKindFlags(flags).flatMap((flag) => (flag.frozen ? flag.long : []));
  const [changed] = [...(flags.var ? ["--var"] : []), ...(flags.explore ? ["explore"] : []), ...frozen];
  if (!changed) return fetchStudy(plane, id);
  throw gateRefusal("changed", `${changed} would change the frozen plan of ${id}. Scope the file again with it.`);
}
