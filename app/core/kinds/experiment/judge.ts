import { isRecord } from "../../document.ts";
import type { Judgement } from "../../kind.ts";
import type { Note, Outcome } from "../../outcome.ts";
import { plural } from "../../units.ts";
import { type ExperimentEvent, errorOf } from "./events.ts";
import { failedProbe, History, type Step } from "./history.ts";
import { failuresOf, type Sections, sectionsOf } from "./sections.ts";
import { type ExperimentSpec, type Phase, probesOf } from "./spec.ts";
import { brief } from "./values.ts";

const PHASES: Phase[] = ["before", "during", "after"];
/** Where these are the only doubts, the run claims nothing, and exits 0. */
const NO_CLAIM = ["dry-run", "no-steady-state-hypothesis", "nothing-injected"];
const DOUBTS = [...NO_CLAIM, "method-activity-failed", "nothing-judged", "fault-not-exercised"];

export function judge(spec: ExperimentSpec, events: readonly ExperimentEvent[]): Judgement<Sections> {
  const history = new History(events);
  const warnings = history.started ? warningsOf(spec, history) : [];
  const doubts = warnings.filter(({ code }) => DOUBTS.includes(code));
  return {
    ...conclude(history, doubts),
    exposed: history.started !== null && doubts.length === 0,
    claimsNothing: doubts.every(({ code }) => NO_CLAIM.includes(code)),
    warnings,
    limitations: [],
    sections: sectionsOf(spec, history),
  };
}

const listed = (items: string[]) =>
  items.slice(0, 5).join("; ") + (items.length > 5 ? `; and ${items.length - 5} more` : "");
const failures = (steps: Step[]) => listed(failuresOf(steps).map(({ name, error }) => `"${name}" (${error})`));
const missed = ({ faults }: History) =>
  listed([...faults.values()].filter(({ hits }) => hits === 0).map(({ proxy, type }) => `${type} on ${proxy}`));

function warningsOf(spec: ExperimentSpec, history: History): Note[] {
  const { method, rollbacks, passes, interruption, brokeOff } = history;
  const declared = spec.experiment.rollbacks?.length ?? 0;
  const hasHypothesis = probesOf(spec.experiment).length > 0;
  const wholeRun = !spec.dry && hasHypothesis && !interruption && !brokeOff && passes.before.every(({ met }) => met);
  const actions = method.filter(({ activity }) => activity.type === "action");
  const idle = method.length === 0 || (actions.length > 0 && actions.every(({ ending }) => ending?.skipped));
  // A probe that ended before the first action began has seen no fault.
  const firstAction = method.findIndex(({ activity }) => activity.type === "action");
  const judged = [...passes.during, ...passes.after].some(({ probes }) =>
    probes.some(({ ending, begun = 0 }) => !ending?.skipped && begun > firstAction),
  );
  const raised: [code: string, when: unknown, message: string][] = [
    ["dry-run", spec.dry, `This was a dry run (${spec.dry})`],
    ["no-steady-state-hypothesis", !hasHypothesis, "The experiment has no steady-state probes, so nothing was judged"],
    [
      "method-activity-failed",
      failures(method),
      `The fault may not have landed, since the method failed at ${failures(method)}`,
    ],
    [
      "rollbacks-not-played",
      rollbacks.length < declared,
      `${rollbacks.length} of ${plural(declared, "rollback")} played, under the strategy "${spec.rollback_strategy}"`,
    ],
    [
      "rollback-failed",
      failures(rollbacks),
      `A fault may still be in place, since the rollbacks failed at ${failures(rollbacks)}`,
    ],
    [
      "nothing-injected",
      wholeRun && idle,
      "The method is empty or its actions were bypassed, so nothing was disturbed",
    ],
    [
      "nothing-judged",
      wholeRun && !judged,
      "No probe was judged once the first action had begun. Use a hypothesis strategy that checks after the method, or hold the fault for longer",
    ],
    [
      "fault-not-exercised",
      missed(history),
      `No traffic met ${missed(history)}. Route the application through the proxy, and hold the fault while it is in use`,
    ],
  ];
  return raised.flatMap(([code, when, message]) => (when ? { code, message: `${message}.` } : []));
}

/** What a probe gave, as its tolerance sees it. */
export function reading(output: unknown, tolerance: unknown): string {
  const key = isRecord(tolerance) ? tolerance.target : "status";
  const targeted = isRecord(output) && typeof key === "string" && key in output;
  return targeted ? `${key} ${brief(output[key])}` : brief(output);
}

export function expectation(tolerance: unknown): string {
  if (!isRecord(tolerance)) return brief(tolerance);
  const { type, range, pattern, path, name, expect, count } = tolerance;
  if (Array.isArray(range)) return range.join(" to ");
  const wanted = expect !== undefined ? ` = ${brief(expect)}` : typeof count === "number" ? ` × ${count}` : "";
  return `${type} ${brief(pattern ?? path ?? name)}${wanted}`;
}

function miss(probes: Step[]): string {
  const step = probes.find(({ met }) => !met);
  const tolerance = step?.activity.tolerance;
  return `"${step?.activity.name}" gave ${reading(step?.ending?.output, tolerance)}, outside its tolerance ${expectation(tolerance)}`;
}

function conclude(history: History, doubts: Note[]): { outcome: Outcome; verdict: string } {
  const { passes, method } = history;
  for (const phase of PHASES) {
    const step = passes[phase].map(failedProbe).find(Boolean);
    if (!step?.ending) continue;
    const cause = errorOf(step.ending)?.replace(/\.$/, "");
    return {
      outcome: "probe-error",
      verdict: `The probe "${step.activity.name}" could not be judged ${phase} the method: ${cause}.`,
    };
  }
  for (const phase of PHASES) {
    const unmet = passes[phase].filter(({ met }) => !met);
    if (!unmet[0]) continue;
    const cause = miss(unmet[0].probes);
    if (phase === "before") {
      return {
        outcome: "baseline-not-met",
        verdict: `The steady state did not hold before the method, so nothing was injected: ${cause}.`,
      };
    }
    const later = passes.after.map(({ met }) => (met ? ", and held after it" : ", and after it")).join("");
    const when =
      phase === "during"
        ? `in ${unmet.length} of ${plural(passes.during.length, "check")} during the method${later}`
        : "after the method";
    return { outcome: "deviated", verdict: `The steady state broke ${when}: ${cause}.` };
  }
  if (missed(history))
    return { outcome: "not-exercised", verdict: `No traffic met ${missed(history)}, so nothing was shown.` };
  const held = PHASES.filter((phase) => passes[phase].length > 0).map((phase) =>
    phase === "during" ? `during (${plural(passes.during.length, "check")})` : phase,
  );
  const when = held.join(", ").replace(/, (?!.*, )/, " and ");
  const steps = `a method of ${plural(method.length, "step")}`;
  const found = when ? `The steady state held ${when} ${steps}` : `The run completed ${steps}`;
  const doubt = doubts[0]?.message.split(/\.(?: [A-Z]|$)/, 1)[0]?.replace(/^./, (first) => first.toLowerCase());
  return { outcome: "passed", verdict: doubt ? `${found}, but that is not conclusive: ${doubt}.` : `${found}.` };
}
