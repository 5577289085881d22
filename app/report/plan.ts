import type { Check } from "../core/blocks.ts";
import type { Scope } from "../core/scope.ts";
import { formatDuration } from "../core/units.ts";
import { formatSource } from "./words.ts";

/** The terminal and the approval page say the same things about a plan, in the same words. */
export function planLists({ description: { steps, targets, stop_rules } }: Scope) {
  return [
    { title: "What will run", items: steps, ordered: true },
    { title: "What it reaches", items: targets.length > 0 ? targets : ["Only what its steps name."] },
    {
      title: "What stops it early",
      items: stop_rules.length > 0 ? stop_rules : ["No stop rule: only a cancel or a halt."],
    },
  ];
}

export const worstCase = ({ description: { worst_case_ms } }: Scope): string =>
  worst_case_ms === null ? "no time limit" : formatDuration(worst_case_ms);

export function planFacts(scope: Scope): [label: string, value: string][] {
  const { source, runs_on, secrets, lock } = scope.plan;
  return [
    ["At worst", worstCase(scope)],
    ["Source", formatSource(source)],
    ["Runs on", source.type === "local" ? "this machine" : runs_on.length > 0 ? runs_on.join(", ") : "any runner"],
    ["Secrets", secrets.join(", ") || "none"],
    ["Lock", lock],
    ["Plan hash", scope.plan_hash],
  ];
}

export const gateChecks = ({ gates }: Pick<Scope, "gates">): Check[] =>
  gates.map(({ name, passed, unverified, message }) => ({
    name,
    status: passed ? (unverified ? "undecided" : "held") : "broken",
    detail: message,
  }));
