import { formatPredicate } from "../../predicate.ts";
import { formatProbe } from "./file.ts";
import { type Evidence, probeIn } from "./mechanism.ts";
import { check, formatValue, watchRule } from "./series.ts";
import type { AzureSpec } from "./spec.ts";

/**
 * Why nothing may be injected, or null. The engine asks before it arms, and the judge asks again. The baseline is read
 * backwards from now, so its newest points are always still on their way, and gaps do not count against it.
 */
export function baselineObjection({ question, safety, mechanism }: AzureSpec, evidence: Evidence) {
  const unread: string[] = [];
  const unmet: string[] = [];
  for (const predicate of question.steady_state) {
    const { status, detail } = check(predicate, evidence("baseline", predicate.signal), true);
    if (status !== "held")
      (status === "broken" ? unmet : unread).push(
        `${formatPredicate(predicate)} ${status === "broken" ? "" : "was "}${detail}`,
      );
  }
  for (const rule of safety.stop_when) {
    const { value, tripped, error } = watchRule(rule, evidence("baseline", rule.signal), 0);
    if (error) unread.push(`the stop rule ${formatPredicate(rule)} was not measured: ${error}`);
    if (tripped) unmet.push(`the stop rule ${formatPredicate(rule)} was already met (${formatValue(value)})`);
  }
  if (mechanism) {
    const { holds, detail } = probeIn("baseline", mechanism.probe, evidence);
    if (holds === null) unread.push(`the mechanism probe ${formatProbe(mechanism.probe)} was ${detail}`);
    if (holds)
      unmet.push(`the mechanism probe ${formatProbe(mechanism.probe)} could prove nothing, being already ${detail}`);
  }
  const [reason] = [...unread, ...unmet];
  if (!reason) return null;
  const outcome = unread.length > 0 ? ("probe-error" as const) : ("baseline-not-met" as const);
  return { outcome, verdict: `Nothing was injected: in the baseline, ${reason.replace(/\.$/, "")}.` };
}
