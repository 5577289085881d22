import { GATE } from "./errors.ts";
import type { Measure, Report } from "./kind.ts";
import { loadKind } from "./kinds/index.ts";
import type { Outcome } from "./outcome.ts";
import type { Plan } from "./plan.ts";

export interface ComparedRun {
  plan: Plan;
  report: Report;
  /** What the verdict calls it, such as `main`. */
  label?: string;
}

export interface Side {
  label: string;
  name: string;
  study_id: string | null;
  run_id: string | null;
  commit: string | null;
  outcome: Outcome;
}

export interface Difference {
  name: string;
  /** Of B against A. `same` is anything within noise. */
  change: "better" | "worse" | "same";
  a: Measure;
  b: Measure;
}

export interface Comparison {
  schema: "shakedown/compare/v1";
  comparable: boolean;
  /** Why not. */
  reasons: string[];
  regression: boolean;
  verdict: string;
  /** 0, 1 on a regression, or 15. */
  exit_code: number;
  a: Side;
  b: Side;
  /** Beyond noise, the worse ones first. */
  differences: Difference[];
  unchanged: Difference[];
}

/** Says what got better or worse from A, the reference, to B. */
export async function compareRuns(a: ComparedRun, b: ComparedRun): Promise<Comparison> {
  const sides = { a: sideOf(a, "A"), b: sideOf(b, "B") };
  const result = (reasons: string[], all: Difference[]): Comparison => {
    const differences = ["worse", "better"].flatMap((change) => all.filter((each) => each.change === change));
    const regression = differences[0]?.change === "worse";
    return {
      schema: "shakedown/compare/v1",
      comparable: reasons.length === 0,
      reasons,
      regression,
      verdict:
        reasons.length > 0 ? `They cannot be compared: ${reasons.join("; ")}.` : verdictOf(differences, all, sides),
      exit_code: reasons.length > 0 ? GATE.notComparable : Number(regression),
      ...sides,
      differences,
      unchanged: all.filter((each) => each.change === "same"),
    };
  };

  if (a.plan.kind !== b.plan.kind) return result([`their kinds are ${a.plan.kind} and ${b.plan.kind}`], []);
  const unproven = [hasNoEvidence(a.report, sides.a), hasNoEvidence(b.report, sides.b)].flat();
  if (unproven.length > 0) return result(unproven, []);

  const kind = await loadKind(a.plan.kind);
  const [before, after] = [kind.measure(a.plan.spec, a.report), kind.measure(b.plan.spec, b.report)];
  const unlike = Object.keys({ ...before.basis, ...after.basis })
    .filter((fact) => before.basis[fact] !== after.basis[fact])
    .filter((fact) => !kind.closeEnough?.(fact, before.basis[fact] ?? "", after.basis[fact] ?? ""))
    .map((fact) => `they differ in ${fact} (${before.basis[fact] ?? "none"} against ${after.basis[fact] ?? "none"})`);
  if (unlike.length > 0) return result(unlike, []);

  const later = new Map([...after.measures, outcomeOf(b.report)].map((measure) => [measure.name, measure]));
  const all = [...before.measures, outcomeOf(a.report)].flatMap((measure) => {
    const other = later.get(measure.name);
    return other ? { name: measure.name, change: changeOf(measure, other), a: measure, b: other } : [];
  });
  return result([], all);
}

function sideOf({ plan, report, label }: ComparedRun, fallback: string): Side {
  const { study_id, run_id, outcome } = report;
  const commit = plan.source.type === "git" ? plan.source.commit : null;
  return { label: label ?? fallback, name: plan.name, study_id, run_id, commit, outcome };
}

/** An undecided run has real measurements, only too few for its threshold. */
function hasNoEvidence({ conclusive, outcome }: Report, { label }: Side): string[] {
  return conclusive || outcome === "undecided" ? [] : [`${label} is not conclusive (${outcome})`];
}

/** A verdict has been through its own statistical test. An undecided one may be either. */
function outcomeOf({ outcome }: Report): Measure {
  const [low, high] = [Number(outcome === "passed"), Number(outcome !== "deviated")];
  const text = outcome === "undecided" ? "is undecided" : outcome;
  return { name: "outcome", better: "higher", value: (low + high) / 2, low, high, text };
}

function changeOf(a: Measure, b: Measure): Difference["change"] {
  const above = (x: Measure, y: Measure) => x.low !== null && y.high !== null && x.low > y.high;
  if (!above(a, b) && !above(b, a)) return "same";
  return above(b, a) === (a.better === "higher") ? "better" : "worse";
}

function verdictOf(differences: Difference[], all: Difference[], { a, b }: Record<"a" | "b", Side>): string {
  const shown = differences[0] ?? all[0];
  const lead = { worse: "Worse", better: "Better", same: "No difference beyond noise" }[shown?.change ?? "same"];
  const more = differences.length > 1 ? ` (and ${differences.length - 1} more)` : "";
  return shown ? `${lead}: ${b.label} ${shown.b.text}; ${a.label} ${shown.a.text}${more}.` : `${lead}.`;
}
