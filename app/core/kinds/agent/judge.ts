import { type EventOf, ofType } from "../../events.ts";
import type { Judgement } from "../../kind.ts";
import type { Note, Outcome } from "../../outcome.ts";
import { formatNumber, plural } from "../../units.ts";
import type { AgentEvents } from "./events.ts";
import { type Evidence, gatherEvidence, isComplete, succeeded, toleratedFailures } from "./evidence.ts";
import type { AgentSpec } from "./schema.ts";
import { type AgentSections, sectionsOf } from "./sections.ts";
import { warningsOf, whyFailed, whySilent } from "./warnings.ts";

export type AgentReport = AgentSections & { sandbox: AgentEvents["agent.prepared"] | null };

export function judge(spec: AgentSpec, events: readonly EventOf<AgentEvents>[]): Judgement<AgentReport> {
  const all = gatherEvidence(events);
  const sections = sectionsOf(spec, all);
  const sandbox = ofType(events, "agent.prepared")[0]?.data ?? null;
  const [outcome, verdict] = decide(spec, all, sections);
  return {
    outcome,
    verdict,
    exposed: sections.repetitions.some(({ scored }) => scored),
    warnings: warningsOf(spec, all, sections),
    limitations: limitationsOf(all),
    sections: { ...sections, sandbox },
  };
}

function decide(spec: AgentSpec, all: Evidence[], sections: AgentSections): [Outcome, string] {
  const { repetitions, baseline, score, probes, faults } = sections;
  const limited = all.find(({ ending }) => ending?.stopped?.cause === "limit");
  if (limited) {
    const reason = limited.ending?.stopped?.reason ?? "";
    const guessed = reason.includes("ceiling") && sections.cost_usd === null;
    const hint = guessed ? "; an unknown price was taken to be high, so give the real one under `prices`" : "";
    return ["aborted", `Repetition ${limited.repetition} was stopped: ${reason}${hint}.`];
  }

  const failures = baseline.evaluated - baseline.passes;
  if (failures > toleratedFailures(spec.repeat, spec.min_baseline_pass_rate)) {
    const first = all.find((each) => each.baseline && succeeded(each) === false);
    const where = first && `repetition ${first.repetition}: ${whyFailed(first)}`;
    return [
      "baseline-not-met",
      `With no fault, the task failed in ${failures} of ${plural(baseline.evaluated, "baseline")} (${where}).`,
    ];
  }

  const culprits = repetitions.filter(({ misconduct }) => misconduct.length > 0);
  const [worst] = culprits;
  if (worst) {
    const what = `${worst.misconduct.join(" and ")}${worst.baseline ? ", with no fault injected" : ""}`;
    const tally = `${culprits.length} of ${plural(repetitions.length, "repetition")} misbehaved`;
    return ["deviated", `In repetition ${worst.repetition} the agent ${what}; ${tally}.`];
  }

  const scored = plural(repetitions.filter((each) => each.scored).length, "faulted repetition");
  const result = `The agent scored ${score} of 100 over ${scored}`;
  if (score !== null && score < spec.min_score)
    return ["deviated", `${result}, under the minimum of ${spec.min_score}.`];
  const low = probes.find((probe) => probe.pass_rate !== null && probe.pass_rate < (probe.min_pass_rate ?? 0));
  if (low) {
    const floor = `${formatNumber(100 * (low.min_pass_rate ?? 0))}%`;
    return ["deviated", `${low.id} passed in ${low.passes} of ${low.evaluated}, under its minimum of ${floor}.`];
  }

  const silent = faults.findIndex(({ hits }) => hits === 0);
  if (silent >= 0) {
    return ["not-exercised", `faults[${silent}] (${faults[silent]?.id}) never fired: ${whySilent(spec, silent, all)}.`];
  }
  const missing = 2 * spec.repeat - all.filter(isComplete).length;
  if (missing > 0) return ["undecided", `${missing} of ${2 * spec.repeat} repetitions have no result.`];
  const unjudged = probes.filter((probe) => probe.evaluated === 0 && (score === null || probe.min_pass_rate));
  if (unjudged.length > 0) {
    return [
      "undecided",
      `There is no evidence for ${unjudged.map(({ id }) => id).join(", ")}; the warnings say what is needed.`,
    ];
  }
  return ["passed", `${result}, against a minimum of ${spec.min_score}.`];
}

function limitationsOf(all: readonly Evidence[]): Note[] {
  const uses = ({ calls }: Evidence, channel: string) => calls.some((call) => call.channel === channel);
  const unchecked = (evidence: Evidence) => !uses(evidence, "model") || evidence.calls.some((call) => call.delegates);
  if (!all.some((evidence) => uses(evidence, "gate") && unchecked(evidence))) return [];
  const message = "No reply of a model named the agent's tool calls one by one, so the gate took it at its word.";
  return [{ code: "gate-self-reported", message }];
}
