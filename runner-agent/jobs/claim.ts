import { randomUUID } from "node:crypto";
import type { KindName } from "../../app/core/plan.ts";
import type { Job } from "../../app/core/protocol.ts";
import { VERSION } from "../version.ts";
import { type ControlPlane, persist, unwrapWithin } from "./client.ts";

export interface RunnerIdentity {
  id: string;
  name: string;
  labels: string[];
  kinds: KindName[];
}

export interface ClaimOptions {
  waitMs: number;
  signal: AbortSignal;
  /** Take this run and no other. */
  runId?: string;
  /** Told of each failed attempt. */
  onTrouble?(error: unknown): void;
}

/** One long poll. It is retried under the same claim id, so a reply that was lost brings the same job. */
export async function claim({ api }: ControlPlane, runner: RunnerIdentity, options: ClaimOptions) {
  const { waitMs, signal, runId, onTrouble } = options;
  const json = { claim_id: randomUUID(), runner: { ...runner, version: VERSION }, run_id: runId, wait_ms: waitMs };
  const poll = () =>
    unwrapWithin(waitMs + 3_000, signal, (options) => api.v1.jobs.claim.$post({ json }, options)).catch((error) => {
      if (!signal.aborted) onTrouble?.(error);
      throw error;
    });
  return persist(poll, signal) as Promise<{ job: Job | null; waiting?: string | null }>;
}
