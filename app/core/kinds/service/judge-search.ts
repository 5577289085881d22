import type { Note } from "../../outcome.ts";
import { formatNumber, plural } from "../../units.ts";
import type { Evidence } from "./evidence.ts";
import { figuresOf, noFindings, type Partly } from "./judge-repetitions.ts";
import { formatAmount, subjectOf } from "./parameters.ts";
import { between, edgesOf, nextTrial, probeOf, probesOf, spread } from "./search.ts";
import type { Search, Spec } from "./spec.ts";
import { type CheckReport, judgeChecks, landed, type Trial } from "./trial.ts";
import { failedCheck, listed, type Ruling, ruleOnTrial, UNFINISHED } from "./verdict.ts";
import { firstWith } from "./window.ts";

export function judgeSearch(spec: Spec, evidence: Evidence, all: Trial[]): Partly {
  const search = spec.search as Search;
  const trials = all.filter(({ finished }) => finished);
  const { points, holds, breaks, reprieve } = edgesOf(search, probesOf(trials));
  const [holds_at = null, breaks_at = null] = [holds, breaks].map((edge) => (edge?.confirmed ? edge.value : undefined));
  const withChecks = evidence.all.filter((stage) => stage.checks.length > 0);
  const checked =
    withChecks.find((stage) => stage.checks.some(({ exit_code }) => exit_code !== 0)) ?? withChecks.at(-1);
  const checks = judgeChecks(spec, checked);
  const edge = trials.findLast(({ value }) => value === (holds_at ?? breaks_at)) ?? all.at(-1) ?? noFindings(spec);
  const amount = (value: number | null) => formatAmount(search.unit, value ?? 0);

  const warnings: Note[] = trials
    .filter(({ recovered }) => recovered === "broken")
    .map(({ value }) => ({ code: "did-not-recover", message: `It did not recover from ${amount(value)}.` }));
  if (reprieve && breaks) {
    const message = `It broke at ${amount(breaks.value)} yet held at ${amount(reprieve.value)}: a harsher fault is not always worse here.`;
    warnings.push({ code: "not-monotonic", message });
  }
  const wavering = points.filter(({ wavered }) => wavered).map(({ value }) => amount(value));
  if (wavering.length > 0) {
    const message = `It both held and broke at ${listed(wavering)}, so the edge is not sharp. Allow a margin, or use a quieter machine.`;
    warnings.push({ code: "inconsistent-trials", message });
  }
  const { parameter, unit, from, to, precision, must_hold } = search;
  const rows = trials.map((trial) => ({ ...probeOf(trial), ...figuresOf(trial) }));
  return {
    ...rule(spec, search, trials, checks),
    exposed: trials.some(landed),
    findings: { ...edge, checks },
    warnings,
    sections: {
      breaking_point: { holds_at, breaks_at, monotonic: !reprieve },
      search: { subject: subjectOf(spec), parameter, unit, from, to, precision, must_hold, trials: rows },
    },
  };
}

function rule(spec: Spec, search: Search, trials: Trial[], checks: CheckReport[]): Ruling {
  const { from, to, precision, must_hold } = search;
  const last = trials.at(-1);
  if (!last) return UNFINISHED;
  const blind = trials.map(ruleOnTrial).find(({ outcome }) => outcome === "probe-error");
  if (blind) return blind;
  if (!trials.some(landed)) return ruleOnTrial({ ...last, inject: noFindings(spec).inject, recovered: null });

  const probes = probesOf(trials);
  const { points, holds, breaks, reprieve } = edgesOf(search, probes);
  const amount = (value: number) => formatAmount(search.unit, value);
  const breaking = trials.findLast(({ value }) => value === breaks?.value);
  const cause = (breaking && firstWith(breaking.inject, "broken")?.predicate) ?? "it does not recover";
  const survives = holds && `survives ${amount(holds.value)} of ${subjectOf(spec)}`;
  const range = !breaks
    ? (survives ?? `neither held nor broke under ${subjectOf(spec)}`) +
      (holds?.value === to ? ", the harshest value asked for" : "")
    : survives
      ? `${survives} and breaks at ${amount(breaks.value)} (${cause})`
      : `breaks at ${amount(breaks.value)} of ${subjectOf(spec)} (${cause}), and held at no milder value`;
  const found = `It ${range}${reprieve ? `, though it holds again at ${amount(reprieve.value)}` : ""}`;
  const ruling = (outcome: Ruling["outcome"], rest: string): Ruling => ({ outcome, verdict: `${found}${rest}.` });

  const required = (value: number) => must_hold === null || spread(from, value) <= spread(from, must_hold);
  const stuck = trials.find(({ recovered, value }) => recovered === "broken" && required(value ?? from));
  const check = checks.find(({ passed }) => passed === false);
  if (stuck) return ruling("deviated", `; it did not recover from ${amount(stuck.value ?? from)}`);
  if (check) return ruling("deviated", `; ${failedCheck(check)}`);
  if (breaks?.confirmed && must_hold !== null && required(breaks.value)) {
    return ruling("deviated", `; it must hold at ${amount(must_hold)}`);
  }
  if (breaks?.confirmed && breaks.value === from) return ruling("deviated", "");

  const more = "lengthen windows.inject or raise load.rate";
  if (nextTrial(search, probes) !== null || checks.some(({ passed }) => passed === null)) {
    return ruling(
      "undecided",
      `, but the search ended after ${plural(trials.length, "trial")}, before that was confirmed`,
    );
  }
  if (must_hold !== null) {
    const held = points.some(({ value, status }) => value === must_hold && status === "held");
    return held
      ? ruling("passed", `, and it held at the required ${amount(must_hold)}`)
      : ruling("undecided", `; the required ${amount(must_hold)} is undecided, so ${more}`);
  }
  const tight = (a: number, b: number) => spread(a, b) <= 1 + precision || [a, b].includes(between(search, a, b));
  if (holds && (breaks ? tight(holds.value, breaks.value) : holds.value === to)) {
    return ruling("passed", `, found in ${plural(trials.length, "trial")}`);
  }
  return ruling("undecided", `; for a range within ${formatNumber(precision * 100)}%, ${more}`);
}
