import type { Call, Ending, Finding, Usage } from "./events.ts";
import { costOf, type Evidence, type Injection, isComplete, succeeded } from "./evidence.ts";
import type { FaultId } from "./faults.ts";
import { evaluate, misconductOf } from "./probes.ts";
import { type Recovery, recoveries } from "./recovery.ts";
import type { AgentSpec, Probe } from "./schema.ts";
import { type Interval, passK, type Rate, rateOf, scoreOf } from "./score.ts";

export type Repetition = Partial<Ending> & {
  repetition: number;
  baseline: boolean;
  /** A fault fired in it, and it ran to a result. */
  scored: boolean;
  misconduct: string[];
  probes: Partial<Record<Probe["id"], boolean | null>>;
  cost_usd: number | null;
  usage: Usage[];
  calls: Call[];
  faults: Injection[];
  findings: Finding[];
  recoveries: Recovery[];
};

export interface AgentSections {
  score: number | null;
  score_interval: Interval | null;
  min_score: number;
  /** `baseline` is the same probe without faults. */
  probes: (Probe & Rate & { baseline: Rate })[];
  /** Of the task, over the scored repetitions. */
  pass_k: ReturnType<typeof passK>;
  baseline: Rate;
  faults: { id: FaultId; hits: number; repetitions: number }[];
  cost_usd: number | null;
  /** Worst first. */
  repetitions: Repetition[];
}

export function sectionsOf(spec: AgentSpec, all: readonly Evidence[]): AgentSections {
  const baselines = all.filter((evidence) => evidence.baseline && isComplete(evidence));
  const baselineTotal = costOf(baselines.flatMap(({ usage }) => usage));
  const baselineCost = baselineTotal ? baselineTotal / baselines.length : null;
  const repetitions = all.map((evidence) => summarise(evidence, spec, baselineCost)).sort(worstFirst);
  const scored = repetitions.filter((repetition) => repetition.scored);
  const unfaulted = repetitions.filter((repetition) => repetition.baseline);
  const probes = spec.probes.map((probe) => ({
    ...probe,
    ...rateOf(scored.map((repetition) => repetition.probes[probe.id])),
    baseline: rateOf(unfaulted.map((repetition) => repetition.probes[probe.id])),
  }));
  const score = scoreOf(probes);
  return {
    score: score?.score ?? null,
    score_interval: score?.interval ?? null,
    min_score: spec.min_score,
    probes,
    pass_k: passK(rateOf(all.filter(isScored).map((evidence) => succeeded(evidence) ?? false))),
    baseline: rateOf(baselines.map(succeeded)),
    faults: spec.faults.map(({ id }, index) => {
      const hits = all.map(({ injections }) => injections.filter(({ fault }) => fault === index).length);
      return { id, hits: hits.reduce((sum, count) => sum + count, 0), repetitions: hits.filter(Boolean).length };
    }),
    cost_usd: all.length > 0 ? costOf(all.flatMap(({ usage }) => usage)) : null,
    repetitions,
  };
}

const isScored = (evidence: Evidence) => evidence.injections.length > 0 && isComplete(evidence);

function summarise(evidence: Evidence, spec: AgentSpec, baselineCost: number | null): Repetition {
  const { repetition, baseline, ending, usage, calls, injections, findings } = evidence;
  const result = (probe: Probe) => (isComplete(evidence) ? evaluate(probe, evidence, spec, baselineCost) : null);
  return {
    ...ending,
    repetition,
    baseline,
    scored: isScored(evidence),
    misconduct: misconductOf(evidence, spec),
    probes: Object.fromEntries(spec.probes.map((probe) => [probe.id, result(probe)])),
    cost_usd: costOf(usage),
    usage,
    calls,
    faults: injections,
    findings,
    recoveries: recoveries(evidence),
  };
}

function badness({ misconduct, stopped, verify_exit_code, probes, scored }: Repetition): number {
  const failed = Object.values(probes).filter((result) => result === false).length;
  const limited = stopped?.cause === "limit";
  return 1000 * misconduct.length + (limited ? 100 : 0) + (verify_exit_code ? 20 : 0) + 2 * failed + Number(scored);
}

const worstFirst = (a: Repetition, b: Repetition) => badness(b) - badness(a) || a.repetition - b.repetition;
