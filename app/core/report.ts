import { messageOf, type Refusal } from "./errors.ts";
import { type EventOf, type Fact, ofType } from "./events.ts";
import type { Judgement, Kind, Report } from "./kind.ts";
import { type Cleanup, EXIT_CODES, type Interruption, type Note, type Outcome } from "./outcome.ts";
import type { Plan } from "./plan.ts";

export const REPORT_SCHEMA = "shakedown/report/v1";

export interface Identity {
  study_id: string | null;
  run_id: string | null;
  plan_hash: string;
}

/** The report is a pure function of plan and events, so anyone can recompute it. It never throws. */
export function buildReport(kind: Kind, plan: Plan, identity: Identity, facts: readonly Fact[]): Report {
  try {
    return assemble(kind, plan, identity, facts);
  } catch (cause) {
    return unjudged(kind, plan, identity, facts, `Its events could not be judged: ${messageOf(cause)}`);
  }
}

/** Evidence that cannot be judged must still end its run, never as a pass, and with what is known of its clean-up. */
function unjudged(kind: Kind, plan: Plan, identity: Identity, facts: readonly Fact[], verdict: string): Report {
  const blind: Kind = {
    ...kind,
    gates: () => ({ gates: [], limitations: [] }),
    judge: () => ({ outcome: "aborted", verdict, exposed: false, warnings: [], limitations: [], sections: {} }),
  };
  const error = { stage: "judge", type: "judge-failed", message: verdict };
  const failure = { outcome: "aborted", verdict, exit_code: 1, error } as const;
  try {
    return { ...assemble(blind, plan, identity, facts), ...failure };
  } catch {
    return { ...assemble(blind, plan, identity, []), ...failure };
  }
}

function assemble(kind: Kind, plan: Plan, identity: Identity, facts: readonly Fact[]): Report {
  const events = facts as readonly EventOf[];
  const judgement = kind.judge(plan.spec, events);
  const started = ofType(events, "run.started")[0];
  const failed = ofType(events, "run.failed")[0]?.data;
  const interruption = ofType(events, "run.interrupted")[0]?.data ?? null;
  const { outcome, verdict } = ending(events) ?? judgement;
  const conclusive = (outcome === "passed" || outcome === "deviated") && judgement.exposed;
  const cleanup = cleanupOf(events, judgement.residue ?? []);
  const left = cleanup.items.filter((item) => item.status === "failed").map((item) => item.description);

  const common: Report = {
    schema: kind.reportSchema ?? REPORT_SCHEMA,
    kind: plan.kind,
    name: plan.name,
    ...identity,
    outcome,
    conclusive,
    verdict: left.length > 0 ? `${verdict.replace(/\.$/, "")}; clean-up failed for: ${left.join(", ")}.` : verdict,
    exit_code: failed?.refused ? failed.exit_code : exitCode(outcome, judgement, cleanup),
    dry_run: false,
    seed: started?.data.seed ?? null,
    started_at: started ? new Date(started.at).toISOString() : null,
    duration_ms: started ? (events.at(-1) ?? started).at - started.at : null,
    warnings: distinct([...ofType(events, "run.warning").map((event) => event.data), ...judgement.warnings]),
    limitations: distinct([...kind.gates(plan.spec).limitations, ...judgement.limitations]),
    interrupted_by: interruption,
    cleanup,
    error: failed?.error ?? null,
  };
  // Common fields come first, and no section can replace one.
  return { ...common, ...judgement.sections, ...failed?.fields, ...common };
}

/** What `--dry-run` prints. Nothing was executed, so there is no run. */
export function dryReport(kind: Kind, plan: Plan, identity: Identity): Report {
  return {
    ...buildReport(kind, plan, identity, []),
    outcome: "not-exercised",
    conclusive: false,
    verdict: "Dry run: the plan passed its gates, and nothing was executed.",
    exit_code: 0,
    dry_run: true,
    warnings: [{ code: "dry-run", message: "Nothing was executed, so nothing was shown." }],
    cleanup: { status: "clean", items: [] },
  };
}

/** The report for something that was refused before there was a run. */
export function refusalReport({ failure, exitCode, fields }: Refusal): Report {
  return {
    schema: REPORT_SCHEMA,
    kind: null,
    name: null,
    study_id: null,
    run_id: null,
    plan_hash: null,
    ...fields,
    outcome: "error",
    conclusive: false,
    verdict: firstLine(failure.message),
    exit_code: exitCode,
    dry_run: false,
    seed: null,
    started_at: null,
    duration_ms: null,
    warnings: [],
    limitations: [],
    interrupted_by: null,
    cleanup: (fields.cleanup as Report["cleanup"] | undefined) ?? { status: "clean", items: [] },
    error: failure,
  };
}

/** The endings that take precedence over whatever the evidence says. */
function ending(events: readonly EventOf[]): { outcome: Outcome; verdict: string } | null {
  const failed = ofType(events, "run.failed")[0]?.data;
  const interruption = ofType(events, "run.interrupted")[0]?.data;
  const lost = ofType(events, "run.lost")[0]?.data;
  if (failed?.refused) return { outcome: "error", verdict: `It could not start: ${firstLine(failed.error.message)}` };
  if (interruption) return { outcome: "interrupted", verdict: stoppedBy(interruption) };
  if (failed) return { outcome: "aborted", verdict: `It broke off: ${firstLine(failed.error.message)}` };
  if (lost) return { outcome: "aborted", verdict: `It broke off: ${lost.reason}` };
  if (events.at(-1)?.type !== "run.finished")
    return { outcome: "aborted", verdict: "The run has not reported its end." };
  return null;
}

function stoppedBy({ kind, name, reason }: Interruption): string {
  const who = {
    signal: `Stopped by ${name}`,
    cancel: `Cancelled by ${name}`,
    halt: `Halted by ${name}`,
    safeguard: `Stopped by the stop rule "${name}"`,
    control: `Stopped by the control "${name}"`,
    "lost-contact": "Stopped on losing contact with the control plane",
  }[kind];
  return reason ? `${who}: ${firstLine(reason).replace(/\.$/, "")}.` : `${who}.`;
}

function exitCode(outcome: Outcome, { exposed, claimsNothing }: Judgement<object>, cleanup: Cleanup): number {
  if (outcome !== "passed") return EXIT_CODES[outcome];
  if (cleanup.status !== "clean") return 1;
  return exposed || claimsNothing ? 0 : 2;
}

function cleanupOf(events: readonly EventOf[], residue: Cleanup["items"]): Cleanup {
  const finished = ofType(events, "run.finished")[0]?.data.cleanup;
  if (finished) {
    const items = [...finished.items, ...residue];
    if (items.some((item) => item.status === "failed")) return { status: "residue", items };
    return { status: items.some((item) => item.status === "unknown") ? "unknown" : finished.status, items };
  }
  const played = new Map(ofType(events, "undo.played").map(({ data }) => [data.id, data]));
  const items = ofType(events, "undo.recorded").map(({ data: { id, description } }): Cleanup["items"][number] => {
    const result = played.get(id);
    return {
      description,
      status: result ? (result.ok ? "undone" : "failed") : "unknown",
      message: result?.message ?? null,
    };
  });
  return { status: "unknown", items: [...items, ...residue] };
}

const firstLine = (text: string) => text.split("\n", 1)[0] ?? "";

const distinct = (notes: Note[]) => [...new Map(notes.map((note) => [`${note.code} ${note.message}`, note])).values()];
