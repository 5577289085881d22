import type * as z from "zod";
import type { Predicate } from "../../predicate.ts";
import type * as schema from "./schema.ts";

export type Service = z.output<typeof schema.Service> & { name: string };
export type ProxySpec = z.output<typeof schema.ProxyEntry> & { name: string };
export type Signal = z.output<typeof schema.Signal>;
export type Check = z.output<typeof schema.Check> & { name: string };

export interface OwnLoad {
  requests: {
    url: string;
    method: string;
    headers: Record<string, string>;
    body?: unknown;
    expect?: { status?: number[]; contains?: string[]; lacks?: string[] };
    weight: number;
  }[];
  rate: number;
  timeout: number;
}

export interface CommandLoad {
  command: string;
  env: Record<string, string>;
}

export type Unit = "ms" | "bytes/s" | "bytes" | "probability" | "count";

export interface Search {
  fault: number;
  parameter: string;
  unit: Unit;
  /** The parameter takes whole numbers only. */
  whole: boolean;
  /** The mild end, which for a bandwidth is the higher. */
  from: number;
  to: number;
  precision: number;
  must_hold: number | null;
}

type Kept = "setup" | "signals" | "interval" | "steady_state" | "stop_when" | "faults" | "windows" | "repeat";

/** A frozen service study. Durations are milliseconds. Text may hold references, which the runner fills in. */
export interface Spec extends Pick<schema.ServiceFile, Kept | "accept_weak_exposure"> {
  name: string;
  hypothesis: string | null;
  /** Those that commands use. Everywhere else they are already filled in. */
  vars: Record<string, string>;
  /** In the order in which they start. */
  services: Service[];
  proxies: ProxySpec[];
  load: OwnLoad | CommandLoad | null;
  slo: { target: number; window: number } | null;
  checks: Check[];
  search: Search | null;
  /** Each fault is tried alone. */
  explore: boolean;
}

export const ownLoad = ({ load }: Spec): OwnLoad | null => (load && "requests" in load ? load : null);

export const isSampled = ({ signals }: Spec, { signal }: Predicate): boolean => Object.hasOwn(signals, signal);

/** The longest that a fault `lingers` after the inject window. */
export const lingerMs = (spec: Spec): number => Math.min(ownLoad(spec)?.timeout ?? 0, spec.windows.inject);

/** The longest that the inject window is extended while commands and restarts take effect. */
export const landingMs = ({ faults }: Spec): number =>
  faults.reduce((sum, fault) => sum + ("proxy" in fault ? 0 : "timeout" in fault ? fault.timeout : STOP_MS), 0);

/** The grace that a process gets between SIGTERM and SIGKILL. */
export const STOP_MS = 10_000;
