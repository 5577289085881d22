import type { Outcome } from "../../outcome.ts";
import { formatDuration, plural } from "../../units.ts";
import type { PredicateResult } from "./predicates.ts";
import type { CheckReport, Findings } from "./trial.ts";
import { firstWith, type WindowReport } from "./window.ts";

export interface Ruling {
  outcome: Outcome;
  verdict: string;
}

export const UNFINISHED: Ruling = {
  outcome: "undecided",
  verdict: "The run ended before there was evidence to judge.",
};

export function listed(items: readonly string[]): string {
  if (items.length > 3) return `${items.slice(0, 2).join(", ")} and ${items.length - 2} more`;
  return items.length < 2 ? items.join("") : `${items.slice(0, -1).join(", ")} and ${items.at(-1)}`;
}

function shortfall({ predicate, detail, interval, requests_needed }: PredicateResult): string {
  if (!interval) return `${predicate} is undecided: ${detail}`;
  const need = requests_needed ? `about ${requests_needed} requests would decide it` : "it sits on its threshold";
  return `${predicate} is undecided: ${detail}, and ${need}`;
}

function unmeasured(window: WindowReport, when: string): Ruling | null {
  const blind = window.predicates.find(({ predicate }) => window.unmeasured.includes(predicate.split(" ", 1)[0] ?? ""));
  return blind
    ? { outcome: "probe-error", verdict: `The steady state could not be measured ${when}: ${blind.detail}.` }
    : null;
}

/** Null when the baseline held. */
export function ruleOnBaseline(baseline: WindowReport): Ruling | null {
  if (baseline.status === "held") return null;
  if (baseline.status === null) return UNFINISHED;
  const [broken, open] = [firstWith(baseline, "broken"), firstWith(baseline, "undecided")];
  const why = broken ? `${broken.predicate} broke: ${broken.detail}` : open && shortfall(open);
  const verdict = `Nothing was injected, since before any fault ${why}.`;
  return unmeasured(baseline, "in the baseline") ?? { outcome: "baseline-not-met", verdict };
}

export function failedCheck({ name, exit_code, output }: CheckReport): string {
  const last = output.trim().split("\n").at(-1)?.slice(0, 200).replace(/\.$/, "");
  return `the check "${name}" ${exit_code === null ? "did not finish" : "failed"}${last ? `: ${last}` : ""}`;
}

/** What went wrong in a trial, as a clause, or null if nothing did. */
export function deviation({ inject, recovery, recovered, recovery_ms, checks, down }: Findings): string | null {
  const [under, after] = [firstWith(inject, "broken"), recovered === "broken" && firstWith(recovery, "broken")];
  const check = checks.find(({ passed }) => passed === false);
  const stuck = `it did not recover${down.length > 0 ? ` (${listed(down)})` : ""}`;
  if (under) {
    const then = after ? `; ${stuck}` : recovery_ms === null ? "" : `; it recovered ${recoveredIn(recovery_ms)}`;
    return `${under.predicate} broke: ${under.detail}${then}${check ? `; ${failedCheck(check)}` : ""}`;
  }
  if (after) return `${stuck}: ${after.predicate} was broken after the fault was lifted, when ${after.detail}`;
  return check ? failedCheck(check) : null;
}

export const recoveredIn = (ms: number): string => (ms === 0 ? "at once" : `in ${formatDuration(ms)}`);

function proof({ faults }: Findings): string {
  const hits = faults.reduce((sum, fault) => sum + (fault.proxy === null ? 0 : (fault.hits ?? 0)), 0);
  return hits > 0 ? ` (${plural(hits, "hit")})` : "";
}

/** The outcome of one trial, or of the repetitions of one, whose baseline held. */
export function ruleOnTrial(findings: Findings): Ruling {
  const { inject, recovery, recovered, recovery_ms, faults, checks, finished } = findings;
  const under = listed(faults.map(({ description }) => description));
  const blind = unmeasured(inject, `under ${under}`) ?? unmeasured(recovery, "in recovery");
  if (blind) return blind;
  const wrong = deviation(findings);
  if (wrong) return { outcome: "deviated", verdict: `Under ${under}, ${wrong}.` };
  if (!finished) return UNFINISHED;

  const missed = faults.find(({ exercised }) => !exercised);
  if (missed) {
    return { outcome: "not-exercised", verdict: `Nothing shows that ${missed.description} landed: ${missed.detail}.` };
  }
  const undecided = (verdict: string): Ruling => ({ outcome: "undecided", verdict });
  const [openUnder, openAfter] = [firstWith(inject, "undecided"), firstWith(recovery, "undecided")];
  if (openUnder) return undecided(`Under ${under}, ${shortfall(openUnder)}.`);
  if (recovered !== "held") return openAfter ? undecided(`After ${under}, ${shortfall(openAfter)}.`) : UNFINISHED;
  const unjudged = checks.find(({ passed }) => passed === null);
  if (unjudged) return undecided(`The check "${unjudged.name}" failed before ${under} too, so it shows nothing.`);

  const evidence = inject.predicates[0]?.detail;
  const p95 = inject.requests === null || evidence?.includes("(p") ? null : inject.signals.p95;
  const extras = [
    p95 ? `p95 was ${formatDuration(p95)}` : "",
    recovery_ms ? `it recovered ${recoveredIn(recovery_ms)}` : "",
    checks.length > 0 ? `${plural(checks.length, "check")} passed` : "",
  ];
  return {
    outcome: "passed",
    verdict: `It held under ${under}${proof(findings)}: ${[evidence, ...extras.filter(Boolean)].join("; ")}.`,
  };
}
