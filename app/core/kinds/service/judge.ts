import type { EventOf } from "../../events.ts";
import type { Judgement } from "../../kind.ts";
import type { Note } from "../../outcome.ts";
import { formatDuration, tidy } from "../../units.ts";
import type { ServiceEvents } from "./events.ts";
import { Evidence } from "./evidence.ts";
import { judgeExploration } from "./judge-explore.ts";
import { judgeRepetitions, type Partly } from "./judge-repetitions.ts";
import { judgeSearch } from "./judge-search.ts";
import type { Sections } from "./sections.ts";
import type { Spec } from "./spec.ts";
import { timelines } from "./timeline.ts";
import { judgeTrial } from "./trial.ts";
import { ruleOnBaseline } from "./verdict.ts";
import { judgeWindow, poolWindows, type WindowReport } from "./window.ts";

export function judge(spec: Spec, events: readonly EventOf<ServiceEvents>[]): Judgement<Sections> {
  const evidence = new Evidence(events);
  const trials = evidence.trials.map((stage) => judgeTrial(spec, evidence, stage));
  const baselines = evidence.baselines.map((stage) => judgeWindow(spec, stage, "baseline"));
  const mode = spec.search ? judgeSearch : spec.explore ? judgeExploration : judgeRepetitions;
  const { findings, sections, warnings = [], ...own }: Partly = mode(spec, evidence, trials);

  // A search or an exploration restarts services only after trouble, and that trouble is the better account.
  const decisive = (spec.search || spec.explore) && own.outcome === "deviated" ? [] : baselines;
  const unmet = decisive.map(ruleOnBaseline).findIndex((ruling) => ruling !== null);
  const ruling = unmet < 0 ? own : { ...own, ...ruleOnBaseline(baselines[unmet] as WindowReport) };
  const { inject, recovery, faults, checks, recovery_ms } = findings;
  return {
    ...ruling,
    verdict: unmet > 0 ? ruling.verdict.replace(/\.$/, `, in repetition ${unmet + 1}.`) : ruling.verdict,
    warnings: [
      ...warnings,
      ...warningsOf(evidence, [...baselines, ...trials.flatMap((trial) => [trial.inject, trial.recovery])]),
    ],
    limitations: [],
    sections: {
      hypothesis: spec.hypothesis,
      windows: { baseline: poolWindows(spec, evidence.baselines, "baseline"), inject, recovery },
      faults,
      checks,
      recovery_ms,
      repetitions: [],
      error_budget: errorBudget(spec, inject, trials.length),
      ...sections,
      ...timelines(evidence, Object.keys(spec.signals)),
    },
  };
}

function warningsOf(evidence: Evidence, windows: WindowReport[]): Note[] {
  const down = evidence.all.flatMap((stage) => stage.down);
  const warnings = down.map(({ service, message }) => ({ code: "service-down", message: `${service} ${message}` }));
  const behind = windows.filter((window) => window.fell_behind).length;
  if (behind > 0) {
    const message = `The load generator fell behind in ${behind} of the judged windows, which are undecided. Lower load.rate, or use a quieter machine.`;
    warnings.push({ code: "load-fell-behind", message });
  }
  const slowest = Math.max(0, ...windows.map(({ signals }) => signals.p99 ?? 0));
  const longest = Math.max(0, ...windows.map(({ duration_ms }) => duration_ms ?? 0));
  if (longest > 0 && slowest > longest) {
    const message = `Some requests took ${formatDuration(slowest)}, longer than any window, so lifting the fault may have saved them. Lengthen windows.inject.`;
    warnings.push({ code: "requests-outlast-window", message });
  }
  return warnings;
}

function errorBudget({ slo, search, explore }: Spec, inject: WindowReport, trials: number): Sections["error_budget"] {
  const burn = inject.signals.burnRate;
  if (!slo || typeof burn !== "number") return null;
  const faultMs = (inject.duration_ms ?? 0) / (search || explore ? 1 : Math.max(1, trials));
  return {
    target: slo.target,
    window_ms: slo.window,
    burn_rate: burn,
    spent_percent: tidy((100 * burn * faultMs) / slo.window),
    exhausted_in_ms: burn > 0 ? Math.round(slo.window / burn) : null,
  };
}
