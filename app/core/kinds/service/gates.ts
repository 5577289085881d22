import type { Gate } from "../../kind.ts";
import { mergeTallies, rateEvidence } from "../../load.ts";
import type { Note } from "../../outcome.ts";
import { formatPredicate, type Predicate, satisfies } from "../../predicate.ts";
import { cleanTrialsNeeded } from "../../statistics.ts";
import { formatDuration, plural } from "../../units.ts";
import { describeFault, timeOn } from "./faults.ts";
import { limitationsOf } from "./limitations.ts";
import { isSampled, ownLoad, type Spec } from "./spec.ts";

const targetOf = (spec: Spec, predicate: Predicate) =>
  isSampled(spec, predicate) ? null : (rateEvidence(predicate, mergeTallies([]), spec.slo?.target)?.target ?? null);

const meansHealth = ({ signal, operator }: Predicate) =>
  operator.startsWith(">") === (signal === "successRate" || signal === "throughput");

/** Why a predicate is no use as a steady state, or null. */
function useless(spec: Spec, predicate: Predicate): string | null {
  if (isSampled(spec, predicate)) return null;
  const { signal, threshold } = predicate;
  if (!meansHealth(predicate)) return "describes a failure, not health. Turn it round";
  if (signal === "throughput") {
    if (satisfies(predicate, 0)) return "cannot be false. Raise its threshold";
    const rate = ownLoad(spec)?.rate ?? 0;
    return threshold < rate
      ? null
      : `cannot be relied on to be true at ${rate} requests a second. Lower it, or raise load.rate`;
  }
  if ((targetOf(spec, predicate) ?? 1) <= 0) return "cannot be false. Tighten its threshold";
  return satisfies(predicate, signal === "successRate" ? 100 : 0) ? null : "cannot be true. Loosen its threshold";
}

/** A gate passes unless it has a `failure`. */
const gate = (
  name: string,
  failure: string | null | undefined,
  checked: string,
  code: Gate["code"] = "notReady",
): Gate => ({
  name,
  passed: !failure,
  message: failure || checked,
  code,
});

function steadyStateGate(spec: Spec): Gate {
  const flawed = spec.steady_state.find((predicate) => useless(spec, predicate));
  const failure =
    spec.steady_state.length === 0
      ? 'The study has no steady state, so nothing could fail. Add one, such as steady_state: ["successRate >= 99"].'
      : flawed && `The steady state "${formatPredicate(flawed)}" ${useless(spec, flawed)}.`;
  return gate("steady-state", failure, "The steady state can be both true and false.");
}

function faultsGate(spec: Spec): Gate {
  const none = spec.explore
    ? "There is no proxy to explore. Put one in front of each dependency, under proxies."
    : "The study has no faults. Add one, or let `shakedown explore` try the standard ones.";
  const unprovable = !ownLoad(spec) && spec.faults.find((fault) => "proxy" in fault && fault.min_hits === undefined);
  const failure =
    spec.faults.length === 0
      ? none
      : unprovable
        ? `Without the built-in load, only min_hits can prove that a fault landed. Set it on ${describeFault(unprovable)}.`
        : null;
  return gate("faults", failure, `${plural(spec.faults.length, "fault")}, each with a way to prove that it landed.`);
}

/** Why a predicate is no use as a stop rule, or null. */
function toothless(spec: Spec, rule: Predicate): string | null {
  if (isSampled(spec, rule)) return null;
  if (meansHealth(rule)) return "describes health, so it would stop a sound run. Turn it round";
  const worst = { successRate: 0, throughput: 0, errorRate: 100, burnRate: 100 / (100 - (spec.slo?.target ?? 0)) }[
    rule.signal
  ];
  if (worst !== undefined && !satisfies(rule, worst)) return "could never trip. Make it milder";
  const needed = cleanTrialsNeeded(targetOf(spec, rule) ?? 0);
  return needed > Math.max(1, ownLoad(spec)?.rate ?? 0)
    ? `could never trip: it judges one second, and needs ${needed} requests in it. Raise load.rate, or make the rule milder`
    : null;
}

function stopRulesGate(spec: Spec): Gate {
  const rules = spec.stop_when;
  const flawed = rules.find((rule) => toothless(spec, rule));
  const failure = flawed && `The stop rule "${formatPredicate(flawed)}" ${toothless(spec, flawed)}.`;
  return gate("stop-rules", failure, rules.length > 0 ? "Every stop rule can trip." : "No stop rule is set.");
}

/** The judged windows that could not decide some predicate, even without one failure. */
function weakness(spec: Spec): string | null {
  const { baseline, inject, recovery } = spec.windows;
  const rate = ownLoad(spec)?.rate ?? 0;
  const faulted = timeOn(spec.faults, inject).reduce((sum, [from, to]) => sum + to - from, 0);
  const judged = [
    ["the baseline", baseline, "windows.baseline", 1],
    ["the time under the fault", faulted, faulted < inject ? "the faults' time on" : "windows.inject", 1],
    ["the judged half of the recovery", recovery / 2, "windows.recovery", 2],
  ] as const;
  const needs = spec.steady_state.filter((predicate) => !isSampled(spec, predicate));
  const need = (predicate: Predicate) => cleanTrialsNeeded(targetOf(spec, predicate) ?? 1);
  const [hardest] = needs.sort((a, b) => need(b) - need(a));
  const requests = (ms: number) => Math.floor((rate * ms) / 1e3 + 1e-9);
  const short = judged.filter(([, ms]) => hardest && requests(ms) < need(hardest));
  if (!hardest || short.length === 0) return null;
  const needed = need(hardest);
  const longer = short.map(
    ([, , key, times]) => `${key} to ${formatDuration(Math.ceil((10 * times * needed) / rate) * 100)}`,
  );
  const faster = Math.ceil((1e3 * needed) / Math.min(...short.map(([, ms]) => ms)));
  return (
    `Showing ${formatPredicate(hardest)} takes ${needed} requests without a failure, and at ${rate} a second ` +
    `${short.map(([name, ms]) => `${name} has ${requests(ms)}`).join(", ")}. Raise load.rate to ${faster}, or lengthen ${longer.join(", ")}.`
  );
}

export function gates(spec: Spec): { gates: Gate[]; limitations: Note[] } {
  const ready = [steadyStateGate(spec), faultsGate(spec), stopRulesGate(spec)];
  const weak = ready.every(({ passed }) => passed) ? weakness(spec) : null;
  const accepted =
    weak && spec.accept_weak_exposure ? [{ code: "weak-exposure", message: `This study cannot pass. ${weak}` }] : [];
  const exposure = gate(
    "exposure",
    weak && !spec.accept_weak_exposure ? `${weak} To run it all the same, set accept_weak_exposure: true.` : null,
    weak ? "Weak exposure was accepted." : "Every judged window can decide the steady state.",
    "weakExposure",
  );
  return { gates: [...ready, exposure], limitations: [...accepted, ...limitationsOf(spec)] };
}
