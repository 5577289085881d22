import type { Status } from "../../blocks.ts";
import type { Outcome } from "../../outcome.ts";
import type { JudgedWindow } from "./events.ts";
import type { FaultReport } from "./exposure.ts";
import type { Timelines } from "./timeline.ts";
import type { CheckReport } from "./trial.ts";
import type { WindowReport } from "./window.ts";

/** The headline figures of one trial. */
export interface Figures {
  requests: number | null;
  successRate: number | null;
  p95: number | null;
  hits: number | null;
  recovered: boolean | null;
  recovery_ms: number | null;
}

export interface SearchReport {
  /** Such as "database delay". */
  subject: string;
  parameter: string;
  unit: "ms" | "bytes/s" | "bytes" | "probability" | "count";
  /** The mild end and the harsh end. */
  from: number;
  to: number;
  precision: number;
  must_hold: number | null;
  trials: (Figures & { value: number; status: Status; early: boolean })[];
}

export interface MatrixRow extends Figures {
  proxy: string;
  type: string;
  outcome: Outcome;
  description: string;
  verdict: string;
  /** For a finding, the text of a study file that reproduces it. */
  study: string | null;
}

/** What a service study adds to its report. */
export interface Sections extends Timelines {
  hypothesis: string | null;
  /** In a search, `inject` and `recovery` are those of the trial at the edge; in an exploration, of the worst finding. */
  windows: Record<JudgedWindow, WindowReport>;
  faults: FaultReport[];
  checks: CheckReport[];
  /** The longest over the repetitions. */
  recovery_ms: number | null;
  repetitions: (Figures & { repetition: number; outcome: Outcome })[];
  error_budget: {
    target: number;
    window_ms: number;
    burn_rate: number;
    /** The percentage of the SLO window's budget that an outage as long as this fault spends. */
    spent_percent: number;
    /** How long the fault could last before the whole budget is gone; null if it spends none. */
    exhausted_in_ms: number | null;
  } | null;
  breaking_point?: { holds_at: number | null; breaks_at: number | null; monotonic: boolean };
  search?: SearchReport;
  matrix?: MatrixRow[];
}
