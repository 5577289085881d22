import type { Description } from "../../kind.ts";
import { formatPredicate } from "../../predicate.ts";
import { formatDuration } from "../../units.ts";
import { formatProbe } from "./file.ts";
import { formatLeg, targetsOf } from "./legs.ts";
import { formatGrants, grantPhrase } from "./phrases.ts";
import { formatSource } from "./signal.ts";
import { type AzureSpec, legsOf } from "./spec.ts";

export function describe(spec: AzureSpec): Description {
  const { windows, workspace, mechanism, question, safety, fault_duration } = spec;
  const grants = spec.declared_vs_effective?.grants;
  const steps = [
    `Create a configuration of ${spec.scenario.name} in ${workspace.name}, and stop unless Azure's plan for it is still this one: ${JSON.stringify(spec.configuration.properties)}`,
    grants &&
      `Only with the further phrase "${grantPhrase(workspace.id, grants)}", grant until the run ends: ${formatGrants(grants).join("; ")}`,
    ...Object.entries(spec.signals).map(([name, source]) => `Read ${name} from ${formatSource(source)}`),
    `Check the last ${formatDuration(windows.baseline)}: ${question.steady_state.map(formatPredicate).join(", ")}`,
    `Execute it, watch for up to ${formatDuration(windows.inject)}, and cancel it if it is still on`,
    ...legsOf(spec).map((leg) => `Leg ${formatLeg(leg)}`),
    mechanism && `Prove that it landed by ${formatProbe(mechanism.probe)}: ${mechanism.description}`,
    `Wait ${formatDuration(windows.recovery)} for recovery, and up to ${formatDuration(windows.ingestion)} for late data`,
    "Remove what was created, and read back that it is gone",
  ];
  return {
    hypothesis: question.hypothesis,
    steps: steps.flatMap((step) => step || []),
    targets: workspace.live ? targetsOf(legsOf(spec)) : [`whatever ${workspace.id} holds (unverified)`],
    stop_rules: [
      ...safety.stop_when.map((rule) => `${formatPredicate(rule)}, checked every ${formatDuration(windows.interval)}`),
      "a stop signal cannot be read three times running",
      "the run reaches a resource outside this plan",
    ],
    worst_case_ms: Math.max(windows.inject, fault_duration.ms ?? 0) + windows.recovery + windows.ingestion,
  };
}
