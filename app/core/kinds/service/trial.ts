import type { Status } from "../../blocks.ts";
import { mergeTallies, rateEvidence } from "../../load.ts";
import type { Place, TrialPlan } from "./events.ts";
import { during, type Evidence, type Stage } from "./evidence.ts";
import { type FaultReport, judgeFault } from "./exposure.ts";
import { type Fault, withParameter } from "./faults.ts";
import { recoveryTime } from "./recovery.ts";
import type { Spec } from "./spec.ts";
import { judgeWindow, type WindowReport } from "./window.ts";

export interface CheckReport {
  name: string;
  /** Null when it never ran, or could not be judged. */
  passed: boolean | null;
  exit_code: number | null;
  output: string;
}

/** What one trial showed, or several repetitions of it. */
export interface Findings {
  inject: WindowReport;
  recovery: WindowReport;
  /** Null when recovery was not watched to its end. */
  recovered: Status | null;
  recovery_ms: number | null;
  faults: FaultReport[];
  checks: CheckReport[];
  /** What became of services that went down unasked. */
  down: string[];
  finished: boolean;
}

export type Trial = Findings &
  Place &
  TrialPlan & {
    early: boolean;
    /** Undecided, and the load generator's own lag may be why. */
    spoilt: boolean;
  };

export const WHOLE_STUDY: TrialPlan = { fault: null, value: null, quick: false };

/** The faults that a trial arms, each with its index in the plan. */
export function faultsOf({ faults, search }: Spec, { fault: only, value }: TrialPlan): [index: number, fault: Fault][] {
  return [...faults.entries()]
    .filter(([index]) => only === null || index === only)
    .map(([index, fault]) => [
      index,
      search?.fault === index && value !== null ? withParameter(fault, search.parameter, value) : fault,
    ]);
}

export function judgeChecks(spec: Spec, stage: Stage | undefined, before?: Stage): CheckReport[] {
  return spec.checks.map(({ name }, index) => {
    const [result, earlier] = [stage, before].map((each) => each?.checks.find(({ check }) => check === index));
    // One that already failed on fresh services says nothing about this trial.
    const judged = result && (!earlier || earlier.exit_code === 0);
    const { exit_code = null, output = "" } = result ?? {};
    return { name, passed: judged ? exit_code === 0 : null, exit_code, output };
  });
}

function lagged(spec: Spec, stage: Stage): boolean {
  const tally = mergeTallies(during(stage.samples, "inject"));
  return spec.steady_state.some((predicate) => {
    const rate = rateEvidence(predicate, tally, spec.slo?.target);
    return rate !== null && rate.possiblyGood > rate.good;
  });
}

export function judgeTrial(spec: Spec, evidence: Evidence, stage: Stage): Trial {
  const { repetition, trial, closed, finished } = stage;
  const { fault, value, quick } = stage.plan ?? WHOLE_STUDY;
  const baseline = evidence.at({ repetition, trial: 0 });
  const inject = judgeWindow(spec, stage, "inject");
  const recovery = judgeWindow(spec, stage, "recovery");
  const recovered = recovery.status;
  const faults = faultsOf(spec, { fault, value, quick });
  return {
    ...{ repetition, trial, fault, value, quick, finished, recovery, recovered },
    early: closed.inject?.early ?? false,
    inject,
    spoilt: inject.status === "undecided" && (inject.fell_behind || lagged(spec, stage)),
    recovery_ms: recovered === "held" && stage.lifted.length > 0 ? recoveryTime(spec, stage) : null,
    faults: faults.map(([index, each]) => judgeFault(spec, each, index, baseline, stage)),
    checks: spec.search ? [] : judgeChecks(spec, stage, baseline),
    down: stage.down.map(({ service, message }) => `${service} ${message.split("\n", 1)[0]}`),
  };
}

export const landed = ({ faults }: Findings): boolean =>
  faults.length > 0 && faults.every(({ exercised }) => exercised);
