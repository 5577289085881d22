import type { EventOf } from "../../events.ts";
import type { Activity } from "./file.ts";
import type { Phase } from "./spec.ts";
import type { Values } from "./values.ts";

export type Place = Phase | "method" | "rollbacks";

/** How an activity ended. Its status is derived, so that redacting a secret can never change it. */
export interface Ending {
  output: unknown;
  /** Seconds. */
  duration: number;
  /** It failed. The last line is the cause. */
  exception?: string[];
  /** It was cut off by an interruption or an unforeseen error. */
  abandoned?: true;
  /** It is an action that returned a non-zero exit or an HTTP error, and nothing accepts that. */
  rejected?: string;
  /** A dry mode or the bypass control kept it from running. */
  skipped?: true;
}

export interface FaultProof {
  proxy: string;
  type: string;
  hits: number;
}

export type ExperimentEvents = {
  "experiment.started": {
    title: string;
    node: string;
    platform: string;
    source: string | null;
    journal_path: string | null;
    events_path: string | null;
  };
  "hypothesis.started": { phase: Phase; frequency?: number };
  "hypothesis.completed": { phase: Phase; probes: { id: number; met: boolean }[] };
  "method.started": null;
  "method.completed": null;
  "activity.started": { id: number; place: Place; activity: Activity; background: boolean };
  "activity.completed": Ending & { id: number };
  /** What a control's hook changed in its record: the output, or keys of its own. */
  "activity.amended": { id: number; fields: Values };
  /** Its tolerance could not judge what it returned. */
  "probe.unjudged": { id: number; exception: string[] };
  "rollbacks.started": null;
  "rollbacks.completed": null;
  "safeguard.tripped": Ending & { activity: Activity };
  "fault.armed": { id: number; proxy: string; type: string };
  "fault.lifted": { id: number; hits: number };
  /** Top-level keys that controls add to the journal. */
  "journal.extended": Values;
  "experiment.finished": null;
};

export type ExperimentEvent = EventOf<ExperimentEvents>;

export const statusOf = ({ abandoned, exception }: Ending) => (abandoned ? null : exception ? "failed" : "succeeded");

/** Why an activity failed, or returned what nothing accepts. */
export const errorOf = ({ exception, rejected }: Pick<Ending, "exception" | "rejected">): string | undefined =>
  exception?.join("").trimEnd().split("\n").at(-1) ?? rejected;

export const timestamp = (at: number): string => new Date(at).toISOString().replace("Z", "000+00:00");
