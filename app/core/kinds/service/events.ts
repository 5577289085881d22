import type { LoadSample } from "../../load.ts";

/** `warmup` and `settle` are never judged. `allowance` is the first half of the recovery window, and `recovery` its last. */
export type WindowName = "warmup" | "baseline" | "settle" | "inject" | "allowance" | "recovery";
export type JudgedWindow = "baseline" | "inject" | "recovery";

/** A repetition is one life of the services. A trial is one injection and its recovery; trial 0 is what comes before any. */
export interface Place {
  repetition: number;
  trial: number;
}

export interface TrialPlan {
  /** The index of the one fault that it tries, or null for all of them. */
  fault: number | null;
  /** In a search, the value of the parameter. */
  value: number | null;
  /** It may end as soon as the steady state is shown to hold. */
  quick: boolean;
}

export interface Reading {
  window: WindowName;
  offset_ms: number;
  signal: string;
  value: number | null;
  error: string | null;
}

export interface Traffic {
  window: "idle" | "baseline";
  duration_ms: number;
  /** In the order of the plan's proxies. */
  exchanges: number[];
}

/** Every `offset_ms` counts from the start of the engine, on a monotonic clock. */
export type ServiceEvents = {
  "setup.started": Record<string, never>;
  "repetition.started": Place & { of: number };
  "service.ready": Place & { service: string; address: string; duration_ms: number };
  /** It exited unasked, or did not come back after a fault. */
  "service.down": Place & { service: string; message: string };
  "window.opened": Place & { window: WindowName; offset_ms: number };
  /** All of the window's evidence is in. `early` means that a sequential test cut it short. */
  "window.closed": Place & { window: JudgedWindow; early: boolean; summary: string };
  "load.sampled": Place & LoadSample;
  "signal.sampled": Place & Reading;
  "traffic.counted": Place & Traffic;
  "trial.started": Place & TrialPlan & { label: string };
  "trial.finished": Place;
  "fault.armed": Place & { fault: number; offset_ms: number; label: string };
  /** `hits` is null when the count could not be read. `note` says why a fault did not land. */
  "fault.lifted": Place & { fault: number; offset_ms: number; hits: number | null; note: string | null };
  /** `exit_code` is null when it timed out or was killed. */
  "check.finished": Place & { check: number; name: string; exit_code: number | null; output: string };
};
