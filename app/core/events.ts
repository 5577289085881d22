import type { Failure } from "./errors.ts";
import { canonical, sha256 } from "./hash.ts";
import type { Cleanup, Interruption, Note } from "./outcome.ts";

/** Event types and their data. Each kind declares its own, beside these. */
export type CommonEvents = {
  "run.started": { runner: string; seed: number; version: string };
  "run.warning": Note;
  "run.interrupted": Interruption;
  /** `refused` means that it could not start; otherwise it broke off. */
  "run.failed": { error: Failure; refused: boolean; exit_code: number; fields: Record<string, unknown> };
  "run.finished": { cleanup: Cleanup };
  /** Written by the control plane when the lease runs out. */
  "run.lost": { reason: string };
  "undo.recorded": { id: number; description: string };
  "undo.played": { id: number; description: string; ok: boolean; message: string | null };
  /** Captured, redacted and capped output of a child. Untrusted. */
  output: { source: string; text: string };
};

export interface Fact<Type extends string = string, Data = unknown> {
  /** Counts from 1. */
  seq: number;
  /** Milliseconds since 1970, on the writer's clock. */
  at: number;
  type: Type;
  data: Data;
}

export type RunEvent = Fact & { hash: string };

/** The union of a kind's events and the common ones, which narrows on `type`. */
export type EventOf<Events = unknown> = {
  [Type in keyof (Events & CommonEvents) & string]: Fact<Type, (Events & CommonEvents)[Type]>;
}[keyof (Events & CommonEvents) & string];

export function ofType<Event extends Fact, Type extends Event["type"]>(events: readonly Event[], type: Type) {
  return events.filter((event): event is Extract<Event, { type: Type }> => event.type === type);
}

export const endsRun = ({ type }: Fact): boolean => type === "run.finished" || type === "run.lost";

/** Chains a fact to the hash before it, which for the first is the plan's. */
export function link(previous: string, { seq, at, type, data }: Fact): RunEvent {
  // The canonical JSON of all four, with the keys sorted by hand: every event comes this way twice.
  const text = `{"at":${at},"data":${canonical(data)},"seq":${seq},"type":${JSON.stringify(type)}}`;
  return { seq, at, type, data, hash: sha256(previous + text) };
}

/** The number of the first event that does not follow from those before it, or null if all do. */
export function firstBreak(previous: string, events: readonly RunEvent[], firstSeq = 1): number | null {
  const broken = events.findIndex(
    (event, index) =>
      event.seq !== firstSeq + index || link(events[index - 1]?.hash ?? previous, event).hash !== event.hash,
  );
  return broken < 0 ? null : firstSeq + broken;
}
