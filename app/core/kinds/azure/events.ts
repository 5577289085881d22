import type { Grants } from "./discovery.ts";

/**
 * `lead-in` is the probe's baseline, read again once its late points are in. `allowance` is the first half of the recovery
 * window, which is shown and not judged.
 */
export type WindowName = "baseline" | "lead-in" | "inject" | "allowance" | "recovery";

/** From `from` up to, and not including, `to`; in milliseconds since 1970. */
export interface Period {
  from: number;
  to: number;
}

/** What a source said of one period. A failed query has an `error`; no data is no points. */
export interface Reading extends Period {
  signal: string;
  /** A null time stands for the whole period, and a null value is a gap. */
  points: [at: number | null, value: number | null][];
  /** How long each point is, where the source is a regular series. */
  step_ms: number | null;
  /** The first and last steps hold only what fell inside the period, and may rightly be empty. */
  clipped: boolean;
  unit: string | null;
  error: string | null;
}

export interface RunState {
  status: string;
  final: boolean;
  started_at: number | null;
  ended_at: number | null;
  /** The only account of what was touched: a run's own `resources` are all that it discovered. */
  legs: { name: string; state: string; started_at: number | null; ended_at: number | null; resources: string[] }[];
  /** Of the plan that the run itself carries, where that can be read. */
  effective_plan_hash?: string;
  errors: string[];
}

export type AzureEvents = {
  /** A request that changes something, without its query. */
  "azure.call": { kind: string; method: string; path: string; status: number | null };
  "azure.granted": Grants;
  "azure.validated": { configuration: string; effective_plan_hash: string; other_active_runs: string[] };
  "azure.reading": Reading & { window: WindowName };
  "azure.executing": { configuration: string };
  "azure.started": { run_id: string; identified_by: "location" | "operation" | "listing" };
  "azure.status": RunState;
  "azure.status-unread": { message: string };
  "azure.watched": { rule: string; value: number | null; error: string | null };
  /** The inject window is over. `cancelled` means that the run outlasted it. */
  "azure.lifted": Period & { cancelled: boolean };
  "azure.waiting": { reason: string; ms: number };
};
