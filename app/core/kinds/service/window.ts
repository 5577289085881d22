import type { Status } from "../../blocks.ts";
import { fellBehind, loadSignals, mergeTallies } from "../../load.ts";
import type { JudgedWindow } from "./events.ts";
import { during, type Stage } from "./evidence.ts";
import { judgeBuiltIn, judgeSampled, type PredicateResult } from "./predicates.ts";
import { steadyRun } from "./recovery.ts";
import { together } from "./sequential.ts";
import { isSampled, ownLoad, type Spec } from "./spec.ts";

export interface WindowReport {
  /** Null when the window never came to its end. */
  status: Status | null;
  /** Null without the built-in load, and for a window that never opened. */
  requests: number | null;
  failures: number | null;
  errors: Record<string, number>;
  duration_ms: number | null;
  fell_behind: boolean;
  /** A sampled signal's value is its mean. */
  signals: Record<string, number | null>;
  predicates: PredicateResult[];
  /** Steady-state signals without one readable sample. */
  unmeasured: string[];
}

export function judgeWindow(spec: Spec, stage: Stage, window: JudgedWindow): WindowReport {
  return report(spec, [stage], window);
}

/** Over repetitions. What broke in one is broken, so that good repetitions cannot dilute a bad one. */
export function poolWindows(spec: Spec, stages: readonly Stage[], window: JudgedWindow): WindowReport {
  const pooled = report(spec, stages, window);
  if (stages.length < 2) return pooled;
  const parts = stages.map((stage) => ({ ...judgeWindow(spec, stage, window), repetition: stage.repetition }));
  const predicates = pooled.predicates.map((result, index) => {
    const part =
      parts.find(({ predicates }) => predicates[index]?.status === "broken") ?? parts.find((each) => each.fell_behind);
    const own = part?.predicates[index];
    if (!own || own.status === result.status) return result;
    return { ...own, detail: `${own.detail} in repetition ${part.repetition}` };
  });
  return { ...pooled, predicates, status: pooled.status && together(predicates.map(({ status }) => status)) };
}

function report(spec: Spec, stages: readonly Stage[], window: JudgedWindow): WindowReport {
  const samples = stages.flatMap((stage) =>
    window === "recovery" && stage.closed.recovery?.early ? steadyRun(spec, stage) : during(stage.samples, window),
  );
  const readings = stages.flatMap((stage) => during(stage.readings, window));
  const tally = mergeTallies(samples);
  const closed = stages.length > 0 && stages.every((stage) => stage.closed[window]);
  const early = stages.some((stage) => stage.closed[window]?.early);
  const counted = <Value>(value: Value) => (samples.length > 0 ? value : null);

  const predicates = spec.steady_state.map((predicate): PredicateResult => {
    const result = isSampled(spec, predicate)
      ? judgeSampled(predicate, readings)
      : judgeBuiltIn(predicate, tally, spec.slo?.target, early);
    if (closed || result.status !== "held") return result;
    return { ...result, status: "undecided", detail: `${result.detail}, but the window was cut off` };
  });
  const means = Object.keys(spec.signals).map((name) => {
    const values = readings.flatMap(({ signal, value }) => (signal === name && value !== null ? value : []));
    return [name, values.length > 0 ? values.reduce((sum, value) => sum + value) / values.length : null] as const;
  });
  const unread = means.filter(
    ([name, mean]) => mean === null && spec.steady_state.some(({ signal }) => signal === name),
  );
  return {
    status: closed ? together(predicates.map(({ status }) => status)) : null,
    requests: counted(tally.requests),
    failures: counted(tally.failures),
    errors: tally.errors,
    duration_ms: counted(tally.duration_ms),
    fell_behind: fellBehind(tally),
    signals: { ...(ownLoad(spec) ? loadSignals(tally, spec.slo?.target) : {}), ...Object.fromEntries(means) },
    predicates,
    unmeasured: closed && !early ? unread.map(([name]) => name) : [],
  };
}

/** The first predicate of a window that has this status. */
export const firstWith = ({ predicates }: WindowReport, status: Status): PredicateResult | undefined =>
  predicates.find((result) => result.status === status);
