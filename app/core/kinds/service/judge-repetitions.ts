import type { Note } from "../../outcome.ts";
import { Evidence } from "./evidence.ts";
import type { Figures, Sections } from "./sections.ts";
import type { Spec } from "./spec.ts";
import { type Findings, judgeTrial, landed, type Trial } from "./trial.ts";
import { type Ruling, ruleOnTrial } from "./verdict.ts";
import { poolWindows } from "./window.ts";

/** What a plain study, a search and an exploration each make of their trials. */
export interface Partly extends Ruling {
  exposed: boolean;
  /** Those that the report's windows, faults and checks show. */
  findings: Findings;
  sections: Partial<Sections>;
  warnings?: Note[];
}

/** The findings of a trial that never began. */
export function noFindings(spec: Spec): Findings {
  const empty = new Evidence();
  return judgeTrial(spec, empty, empty.at({ repetition: 1, trial: 1 }));
}

const sum = (counts: (number | null)[]) =>
  counts.reduce((total, count) => (count === null ? total : (total ?? 0) + count), null);

export function figuresOf({ inject, faults, recovered, recovery_ms }: Findings): Figures {
  return {
    requests: inject.requests,
    successRate: inject.signals.successRate ?? null,
    p95: inject.signals.p95 ?? null,
    hits: sum(faults.map(({ hits }) => hits)),
    recovered: recovered === "held" ? true : recovered === "broken" ? false : null,
    recovery_ms,
  };
}

function pool(spec: Spec, evidence: Evidence, trials: [Trial, ...Trial[]]): Findings {
  const recovery = poolWindows(spec, evidence.trials, "recovery");
  const times = trials.flatMap(({ recovery_ms }) => recovery_ms ?? []);
  return {
    inject: poolWindows(spec, evidence.trials, "inject"),
    recovery,
    recovered: recovery.status,
    recovery_ms: recovery.status === "held" && times.length > 0 ? Math.max(...times) : null,
    faults: trials[0].faults.map((first, index) => {
      const all = trials.flatMap(({ faults }) => faults[index] ?? []);
      const hits = sum(all.map((fault) => fault.hits));
      const total = first.proxy !== null && all.length > 1 ? { detail: `it hit ${hits} times in all` } : {};
      return { ...(all.find(({ exercised }) => !exercised) ?? { ...first, ...total }), hits };
    }),
    checks: trials[0].checks.map((first, index) => {
      const all = trials.flatMap(({ checks }) => checks[index] ?? []);
      return all.find(({ passed }) => passed === false) ?? all.find(({ passed }) => passed === null) ?? first;
    }),
    down: [...new Set(trials.flatMap(({ down }) => down))],
    finished: trials.length === spec.repeat && trials.every(({ finished }) => finished),
  };
}

export function judgeRepetitions(spec: Spec, evidence: Evidence, trials: Trial[]): Partly {
  const [first, ...others] = trials;
  const findings = first ? pool(spec, evidence, [first, ...others]) : noFindings(spec);
  const rulings = trials.map(ruleOnTrial);
  const { outcome, verdict } = rulings.find((each) => each.outcome === "probe-error") ?? ruleOnTrial(findings);
  const alike = rulings.filter((each) => each.outcome === outcome).length;
  const tally =
    outcome === "deviated" ? `${alike} of ${trials.length} repetitions deviated` : `${trials.length} repetitions`;
  const repetitions = trials.map((trial, index) => ({
    repetition: trial.repetition,
    outcome: rulings[index]?.outcome ?? outcome,
    ...figuresOf(trial),
  }));
  return {
    outcome,
    verdict: trials.length > 1 ? verdict.replace(/\.$/, ` (${tally}).`) : verdict,
    exposed: landed(findings),
    findings,
    sections: { repetitions },
  };
}
