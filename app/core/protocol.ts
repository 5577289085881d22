import * as z from "zod";
import { Interruption } from "./outcome.ts";
import { KIND_NAMES, type Plan } from "./plan.ts";

/** How long a claim stays a runner's without a heartbeat. */
export const LEASE_MS = 60_000;
/** Well short of the lease, so a runner that is cut off has lifted its faults before its run is closed. */
export const DEAD_MAN_MS = LEASE_MS / 3;
/** The longest that a heartbeat is held open, which leaves room for the round trip inside 5 s. */
export const HEARTBEAT_MS = 4_000;

const Id = z.string().min(1).max(100);
const Wait = z.int().min(0).max(30_000).default(0);

/** `POST /v1/jobs/claim`. Repeating a `claim_id` returns the same job. */
export const ClaimRequest = z.object({
  claim_id: Id,
  runner: z.object({
    id: Id,
    name: z.string().max(200),
    version: z.string().max(50),
    labels: z.array(z.string().max(100)).max(50),
    kinds: z.array(z.enum(KIND_NAMES)),
  }),
  /** Take this run and no other, as a local CLI does. */
  run_id: Id.optional(),
  wait_ms: Wait,
});

export interface Job {
  run_id: string;
  study_id: string;
  /** The fence: every write about the run names it. */
  attempt: number;
  plan: Plan;
  plan_hash: string;
  seed: number;
  /** The phrases consented to, beyond the study's own. */
  phrases: string[];
  /** Under a standing consent, the branch that the plan's commit must be on. */
  branch: string | null;
  /** For a local study, its file. It lies outside the hash, so that a moved checkout keeps its plan. */
  path: string | null;
}

/** `POST /v1/runs/{id}/start`. Safe to repeat. A 409 is final: the runner arms nothing. */
export const StartRequest = z.object({ attempt: z.int().positive() });

/** `POST /v1/runs/{id}/heartbeat`. Answers at once when there is a stop, and with 409 to a stale holder. */
export const HeartbeatRequest = StartRequest.extend({ wait_ms: Wait });
export const HeartbeatReply = z.object({ stop: Interruption.nullable() });

export const WireEvent = z.object({
  seq: z.int().positive(),
  at: z.number().min(0).max(8.64e15),
  type: z.string().max(100),
  data: z.unknown(),
  hash: z.string().length(64),
});

/** `POST /v1/runs/{id}/events`. Storing `run.finished` in order ends the run and makes its report. */
export const EventsRequest = StartRequest.extend({ events: z.array(WireEvent).max(1000) });
/** The highest number up to which every event is stored. */
export const EventsReply = z.object({ acknowledged: z.int() });

/** On a study's report, the header that names a later run of it which has not ended. */
export const NEWER_RUN = "shakedown-newer-run";

export const isRunId = (id: string) => id.startsWith("run_");

/** Where a run's report is, or a study's latest. */
export const reportPath = (id: string) => `/v1/${isRunId(id) ? "runs" : "studies"}/${id}/report`;
