import * as z from "zod";
import { CONSENT_TYPES } from "../core/consent.ts";
import { GATE } from "../core/errors.ts";
import { Cleanup, Interruption, Note, OUTCOMES } from "../core/outcome.ts";
import { KIND_NAMES, Source as SourceShape } from "../core/plan.ts";
import { type ConsentRow, type RunRow, STATUSES, type StudyRow } from "../store/schema.ts";
import { Failure } from "./problem.ts";

export const Time = z.string().meta({ format: "date-time" });
export const time = (ms: number) => new Date(ms).toISOString();
export const timeOrNull = (ms: number | null) => (ms === null ? null : time(ms));

const maybeText = z.string().nullable();
const texts = z.array(z.string());
export const KindName = z.enum(KIND_NAMES);

/** It goes into an event, and half of a surrogate pair, as cutting text short can leave, cannot be hashed. */
export const Reason = z.object({
  reason: z
    .string()
    .max(1000)
    .overwrite((text) => text.replace(/\p{Cs}/gu, "\uFFFD"))
    .nullish(),
});

const Source = SourceShape.meta({ id: "Source" });

export const Plan = z
  .object({
    contract: z.int(),
    kind: KindName,
    name: z.string(),
    source: Source,
    lock: z.string(),
    runs_on: texts,
    secrets: texts,
    spec: z.unknown(),
  })
  .meta({ id: "Plan" });

export const StudyHead = z.object({
  study_id: z.string(),
  kind: KindName,
  name: z.string(),
  author: z.string(),
  created_at: Time,
  plan_hash: z.string(),
  source: Source,
});

export const Study = StudyHead.extend({
  path: maybeText,
  plan: Plan,
  consent_phrase: z.string(),
  description: z.object({
    hypothesis: maybeText,
    steps: texts,
    targets: texts,
    stop_rules: texts,
    worst_case_ms: z.number().nullable(),
  }),
  gates: z.array(
    z.object({
      name: z.string(),
      passed: z.boolean(),
      unverified: z.literal(true).optional(),
      message: z.string(),
      code: z.enum(Object.keys(GATE) as (keyof typeof GATE)[]),
    }),
  ),
  limitations: z.array(Note),
}).meta({ id: "Study" });
export type Study = z.output<typeof Study>;

export function studyHead(row: Omit<StudyRow, "standing_hash" | "path" | "shown" | "plan">) {
  const { id, kind, name, author, created_at, plan_hash, source } = row;
  return { study_id: id, kind, name, author, created_at: time(created_at), plan_hash, source };
}

export const studyView = (row: StudyRow): Study => ({
  ...studyHead(row),
  path: row.path,
  plan: row.plan,
  ...row.shown,
});

export const Consent = z
  .object({
    consent_id: z.string(),
    study_id: z.string(),
    type: z.enum(CONSENT_TYPES),
    status: z.enum(["active", "used", "expired", "revoked"]),
    person: z.string(),
    plan_hash: z.string().describe("For a standing consent, the plan's hash without its commit."),
    phrase: maybeText,
    branch: maybeText,
    runs: z.int().nullable(),
    used: z.int(),
    created_at: Time,
    expires_at: Time,
    revoked_at: Time.nullable(),
  })
  .meta({ id: "Consent" });
export type Consent = z.output<typeof Consent>;

export function consentView({ n: _, id, ...row }: ConsentRow): Consent {
  const lapsed = row.expires_at <= Date.now() ? "expired" : "active";
  return {
    consent_id: id,
    ...row,
    status: row.revoked_at ? "revoked" : row.used === row.runs ? "used" : lapsed,
    created_at: time(row.created_at),
    expires_at: time(row.expires_at),
    revoked_at: timeOrNull(row.revoked_at),
  };
}

export const Run = z
  .object({
    run_id: z.string(),
    study_id: z.string(),
    consent_id: z.string(),
    kind: KindName,
    name: z.string(),
    source: Source,
    status: z.enum(STATUSES),
    seed: z.int(),
    attempt: z.int(),
    requested_by: z.string(),
    runner: maybeText,
    runs_on: texts,
    lock: z.string(),
    holds_lock: z.boolean(),
    stop: Interruption.nullable(),
    created_at: Time,
    started_at: Time.nullable(),
    finished_at: Time.nullable(),
    outcome: z.enum(OUTCOMES).nullable(),
    conclusive: z.boolean(),
    verdict: maybeText,
    exit_code: z.int().nullable(),
  })
  .meta({ id: "Run" });
export type Run = z.output<typeof Run>;

export function runView(row: RunRow): Run {
  const { study_id, consent_id, kind, name, status, seed, attempt, requested_by, runner, runs_on, lock } = row;
  return {
    run_id: row.id,
    ...{ study_id, consent_id, kind, name, status, seed, attempt, requested_by, runner, runs_on, lock },
    source: row.source,
    holds_lock: row.holds_lock,
    stop: row.stop,
    created_at: time(row.created_at),
    started_at: timeOrNull(row.started_at),
    finished_at: timeOrNull(row.finished_at),
    outcome: row.outcome,
    conclusive: row.conclusive,
    verdict: row.verdict,
    exit_code: row.exit_code,
  };
}

export const Report = z
  .object({
    schema: z.string(),
    kind: KindName.nullable(),
    name: maybeText,
    study_id: maybeText,
    run_id: maybeText,
    plan_hash: maybeText,
    outcome: z.enum(OUTCOMES),
    conclusive: z.boolean(),
    verdict: z.string(),
    exit_code: z.int(),
    dry_run: z.boolean(),
    seed: z.int().nullable(),
    started_at: Time.nullable(),
    duration_ms: z.number().nullable(),
    warnings: z.array(Note),
    limitations: z.array(Note),
    interrupted_by: Interruption.nullable(),
    cleanup: Cleanup,
    error: Failure.nullable(),
  })
  .meta({
    id: "Report",
    description: "The common fields. Each kind adds its own sections.",
    additionalProperties: true,
  });
