// What happened in a run, gathered from its events. The journal, the report and the events file are views of it.
import type { Interruption } from "../../outcome.ts";
import {
  type Ending,
  type ExperimentEvent,
  type ExperimentEvents,
  type FaultProof,
  type Place,
  statusOf,
  timestamp,
} from "./events.ts";
import type { Activity } from "./file.ts";
import type { Phase } from "./spec.ts";
import type { Values } from "./values.ts";

export interface Step {
  activity: Activity;
  at: number;
  /** Null while it runs. */
  ending: Ending | null;
  /** In a hypothesis. */
  met?: boolean;
  amended?: Values;
  /** How many steps of the method had begun when it ended. */
  begun?: number;
}

export interface Pass {
  met: boolean;
  probes: Step[];
}

export class History {
  started: (ExperimentEvents["experiment.started"] & { at: number }) | null = null;
  endedAt: number | null = null;
  interruption: Interruption | null = null;
  brokeOff = false;
  safeguard: Step | null = null;
  extensions: Values = {};
  readonly steps = new Map<number, Step>();
  readonly faults = new Map<number, FaultProof>();
  readonly passes: Record<Phase, Pass[]> = { before: [], during: [], after: [] };
  readonly method: Step[] = [];
  readonly rollbacks: Step[] = [];

  constructor(events: readonly ExperimentEvent[] = []) {
    for (const event of events) this.add(event);
  }

  add({ type, data, at }: ExperimentEvent): void {
    if (type === "experiment.started") this.started = { ...data, at };
    else if (type === "activity.started")
      this.begin(data.id, data.place, { activity: data.activity, at, ending: null });
    else if (type === "activity.completed")
      Object.assign(this.steps.get(data.id) ?? {}, { ending: data, begun: this.method.length });
    else if (type === "activity.amended") amend(this.steps.get(data.id), data.fields);
    else if (type === "probe.unjudged") change(this.steps.get(data.id), { exception: data.exception });
    else if (type === "hypothesis.completed") {
      const probes = data.probes.flatMap(({ id, met }) => {
        const step = this.steps.get(id);
        return step ? { ...step, met } : [];
      });
      this.passes[data.phase].push({ met: data.probes.every(({ met }) => met), probes });
    } else if (type === "safeguard.tripped") {
      this.safeguard ??= { activity: data.activity, at: at - data.duration * 1e3, ending: data, met: false };
    } else if (type === "fault.armed") this.faults.set(data.id, { proxy: data.proxy, type: data.type, hits: 0 });
    else if (type === "fault.lifted") Object.assign(this.faults.get(data.id) ?? {}, { hits: data.hits });
    else if (type === "journal.extended") this.extensions = { ...this.extensions, ...data };
    else if (type === "run.interrupted") this.interruption ??= data;
    else if (type === "run.failed" || type === "run.lost") this.brokeOff = true;
    if (type === "experiment.finished" || type === "run.finished" || type === "run.lost") this.endedAt ??= at;
  }

  private begin(id: number, place: Place, step: Step): void {
    this.steps.set(id, step);
    if (place === "method" || place === "rollbacks") this[place].push(step);
  }
}

function change(step: Step | undefined, changes: Partial<Ending>): void {
  if (step?.ending) step.ending = { ...step.ending, ...changes };
}

function amend(step: Step | undefined, fields: Values): void {
  if (step) step.amended = fields;
  if ("output" in fields) change(step, { output: fields.output });
}

export const failedProbe = (pass: Pass): Step | undefined => pass.probes.find(({ ending }) => ending?.exception);

/** A step as the journal writes it. One that was abandoned has no status. */
export function runRecord({ activity, at, ending, met, amended }: Step): Values {
  return {
    ...amended,
    activity,
    output: ending?.output ?? null,
    start: timestamp(at),
    status: (ending && statusOf(ending)) ?? undefined,
    exception: ending?.exception,
    end: ending ? timestamp(at + ending.duration * 1e3) : undefined,
    duration: ending?.duration,
    tolerance_met: met,
  };
}

export const passRecord = ({ met, probes }: Pass) => ({ steady_state_met: met, probes: probes.map(runRecord) });
