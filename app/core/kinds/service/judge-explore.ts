import { byPrecedence } from "../../outcome.ts";
import { plural } from "../../units.ts";
import type { Evidence } from "./evidence.ts";
import { describeFault } from "./faults.ts";
import { figuresOf, noFindings, type Partly } from "./judge-repetitions.ts";
import type { MatrixRow } from "./sections.ts";
import type { Spec } from "./spec.ts";
import { reproduction } from "./study-text.ts";
import { type Findings, landed, type Trial } from "./trial.ts";
import { type Ruling, ruleOnTrial } from "./verdict.ts";

const UNTRIED: Ruling = { outcome: "undecided", verdict: "It was not tried." };

/** Among findings: harm that stays is worse than failed requests, and those are worse than slow ones. */
function harm({ recovered, checks, inject }: Findings): number {
  const lasting = (checks.some(({ passed }) => passed === false) ? 400 : 0) + (recovered === "broken" ? 200 : 0);
  return lasting + (100 - (inject.signals.successRate ?? 100));
}

export function judgeExploration(spec: Spec, _evidence: Evidence, trials: Trial[]): Partly {
  const nothing = noFindings(spec);
  const tried = spec.faults.map((fault, index) => {
    const trial = trials.findLast((each) => each.fault === index);
    const findings = trial ?? { ...nothing, faults: nothing.faults.slice(index, index + 1) };
    return { fault, findings, ...(trial ? ruleOnTrial(trial) : UNTRIED) };
  });
  const ranked = tried.toSorted((a, b) => byPrecedence(a, b) || harm(b.findings) - harm(a.findings));
  const matrix = ranked.map(
    ({ fault, findings, outcome, verdict }): MatrixRow => ({
      proxy: "proxy" in fault ? fault.proxy : "",
      type: fault.type,
      outcome,
      description: describeFault(fault),
      verdict,
      ...figuresOf(findings),
      study: outcome === "deviated" ? reproduction(spec, fault) : null,
    }),
  );

  const { outcome, verdict, findings } = ranked[0] ?? { ...UNTRIED, findings: nothing };
  const alike = ranked.filter((row) => row.outcome === outcome);
  const [count, failures] = [alike.length, plural(ranked.length, "standard failure")];
  const example = verdict.charAt(0).toLowerCase() + verdict.slice(1);
  const hits = matrix.reduce((total, row) => total + (row.hits ?? 0), 0);
  const summary =
    outcome === "passed"
      ? `It held under all ${failures} (${plural(hits, "hit")}), and recovered from each.`
      : outcome === "deviated"
        ? `It deviated under ${count} of ${failures}; the worst: ${example}`
        : `${count} of ${failures} could not be judged; the first: ${example}`;
  return {
    outcome,
    verdict: summary,
    exposed: alike.some((row) => landed(row.findings)),
    findings: { ...findings, faults: tried.flatMap((row) => row.findings.faults) },
    sections: { matrix },
  };
}
