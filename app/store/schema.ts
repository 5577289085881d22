import { sql } from "drizzle-orm";
import { index, integer, primaryKey, sqliteTable, text, uniqueIndex } from "drizzle-orm/sqlite-core";
import type { Terms } from "../core/consent.ts";
import type { Kind } from "../core/kind.ts";
import type { Interruption, Outcome } from "../core/outcome.ts";
import type { KindName, Plan, Source } from "../core/plan.ts";
import type { Scope } from "../core/scope.ts";

export const ROLES = ["viewer", "author", "approver", "runner", "admin"] as const;
export type Role = (typeof ROLES)[number];
export const STATUSES = ["queued", "running", "stopping", "finished", "lost"] as const;
export const TOPICS = ["consent.wanted", "run.started", "run.finished", "halt"] as const;
export type Topic = (typeof TOPICS)[number];

// Times are milliseconds since 1970. `n` is the order of arrival, and the cursor of lists.
const listed = () => ({ n: integer().primaryKey(), id: text().notNull().unique(), created_at: integer().notNull() });
const json = <Value>() => text({ mode: "json" }).$type<Value>();
const flag = () => integer({ mode: "boolean" }).notNull().default(false);

export const studies = sqliteTable(
  "studies",
  {
    ...listed(),
    kind: text().$type<KindName>().notNull(),
    name: text().notNull(),
    author: text().notNull(),
    plan_hash: text().notNull(),
    standing_hash: text().notNull(),
    source: json<Source>().notNull(),
    path: text(),
    /** The plan in words, as it was shown for approval. */
    shown: json<Omit<Scope, "plan" | "plan_hash">>().notNull(),
    plan: json<Plan>().notNull(),
  },
  (table) => [index("studies_by_name").on(table.name)],
);

export const consents = sqliteTable(
  "consents",
  {
    ...listed(),
    study_id: text().notNull(),
    type: text().$type<Terms["type"]>().notNull(),
    person: text().notNull(),
    /** The plan's hash or, for a standing consent, its hash without the commit. */
    plan_hash: text().notNull(),
    phrase: text(),
    branch: text(),
    runs: integer(),
    used: integer().notNull().default(0),
    expires_at: integer().notNull(),
    revoked_at: integer(),
  },
  (table) => [
    index("consents_by_study").on(table.study_id),
    index("consents_standing").on(table.plan_hash).where(sql`branch is not null`),
  ],
);

export const runs = sqliteTable(
  "runs",
  {
    ...listed(),
    study_id: text().notNull(),
    consent_id: text().notNull(),
    kind: text().$type<KindName>().notNull(),
    name: text().notNull(),
    source: json<Source>().notNull(),
    lock: text().notNull(),
    runs_on: json<string[]>().notNull(),
    seed: integer().notNull(),
    requested_by: text().notNull(),
    /** Belongs to one CLI, and no runner of the team takes it. */
    local: flag(),
    status: text({ enum: STATUSES }).notNull().default("queued"),
    /** Set from the claim until the clean-up is reported. */
    holds_lock: flag(),
    attempt: integer().notNull().default(0),
    claim_id: text(),
    /** The person whose token claimed it. */
    holder: text(),
    runner_id: text(),
    runner: text(),
    /** When the control plane must next step in, unless it hears from the holder. */
    lease_until: integer(),
    stop: json<Interruption>(),
    /** How many of the runner's events are in the chain, and the hash that the next links to. */
    acknowledged: integer().notNull().default(0),
    head: text().notNull(),
    started_at: integer(),
    finished_at: integer(),
    outcome: text().$type<Outcome>(),
    conclusive: flag(),
    verdict: text(),
    exit_code: integer(),
  },
  // Partial, so that the work of a claim does not grow with history.
  (table) => [
    index("runs_by_study").on(table.study_id),
    index("runs_by_name").on(table.name),
    index("runs_open").on(table.n).where(sql`finished_at is null`),
    index("runs_lost").on(table.n).where(sql`status = 'lost'`),
    index("runs_by_lease").on(table.lease_until).where(sql`lease_until is not null`),
    uniqueIndex("runs_by_claim").on(table.claim_id).where(sql`claim_id is not null`),
    uniqueIndex("runs_one_per_lock").on(table.lock).where(sql`holds_lock = 1`),
  ],
);

// Events and reports are kept as the JSON text that is served.
export const events = sqliteTable(
  "events",
  { run_id: text().notNull(), seq: integer().notNull(), body: text().notNull() },
  (table) => [primaryKey({ columns: [table.run_id, table.seq] })],
);

/** What a holder sent after its run was closed or taken from it. Never judged. */
export const lateEvents = sqliteTable(
  "late_events",
  { run_id: text().notNull(), attempt: integer().notNull(), seq: integer().notNull(), body: text().notNull() },
  (table) => [primaryKey({ columns: [table.run_id, table.attempt, table.seq] })],
);

/** A browser that is signed in to the console. It ends with its token, too. */
export const sessions = sqliteTable("sessions", {
  hash: text().primaryKey(),
  token_hash: text().notNull(),
  expires_at: integer().notNull(),
});

/** What a trend shows of a report. */
export type Figures = ReturnType<Kind["measure"]>;

export const reports = sqliteTable("reports", {
  run_id: text().primaryKey(),
  figures: json<Figures>().notNull(),
  body: text().notNull(),
});

/** One row while halted, and none otherwise. */
export const halt = sqliteTable("halt", {
  n: integer().primaryKey(),
  person: text().notNull(),
  reason: text(),
  at: integer().notNull(),
});

export const tokens = sqliteTable("tokens", {
  ...listed(),
  hash: text().notNull().unique(),
  name: text().notNull(),
  role: text({ enum: ROLES }).notNull(),
  expires_at: integer(),
  revoked_at: integer(),
});

export const runners = sqliteTable("runners", {
  ...listed(),
  name: text().notNull(),
  version: text().notNull(),
  labels: json<string[]>().notNull(),
  kinds: json<KindName[]>().notNull(),
  seen_at: integer().notNull(),
});

export const schedules = sqliteTable("schedules", {
  ...listed(),
  study_id: text().notNull(),
  cron: text().notNull(),
  timezone: text().notNull(),
  person: text().notNull(),
  next_at: integer(),
  last_run_id: text(),
  last_error: text(),
});

export const webhooks = sqliteTable("webhooks", {
  ...listed(),
  url: text().notNull(),
  secret: text().notNull(),
  format: text({ enum: ["json", "slack"] }).notNull(),
  topics: json<Topic[]>().notNull(),
});

/** The outbox: written with the change that it announces, and sent later. */
export const deliveries = sqliteTable(
  "deliveries",
  {
    ...listed(),
    webhook_id: text().notNull(),
    topic: text({ enum: TOPICS }).notNull(),
    data: json<Record<string, unknown>>().notNull(),
    attempts: integer().notNull().default(0),
    next_at: integer(),
    delivered_at: integer(),
    last_error: text(),
  },
  (table) => [
    index("deliveries_due").on(table.next_at).where(sql`next_at is not null`),
    index("deliveries_by_webhook").on(table.webhook_id),
  ],
);

export const audit = sqliteTable(
  "audit",
  {
    n: integer().primaryKey(),
    at: integer().notNull(),
    person: text().notNull(),
    action: text().notNull(),
    subject: text(),
    detail: json<Record<string, unknown>>().notNull(),
    /** Being unique, it undoes the whole batch of a write that is sent twice. */
    request_key: text(),
    request_hash: text(),
  },
  (table) => [uniqueIndex("audit_once").on(table.request_key).where(sql`request_key is not null`)],
);

export type StudyRow = typeof studies.$inferSelect;
export type ConsentRow = typeof consents.$inferSelect;
export type RunRow = typeof runs.$inferSelect;
