import type { Gate } from "../../kind.ts";
import { formatPredicate, type Predicate } from "../../predicate.ts";
import { plural } from "../../units.ts";
import { formatProbe } from "./file.ts";
import { gate, UNCHECKED, unverified } from "./gate.ts";
import { few, isAction } from "./legs.ts";
import { actionProblems, scenarioProblems } from "./parameters.ts";
import { among } from "./resource-id.ts";
import { opaqueQueries, yields } from "./signal.ts";
import type { AzureSpec } from "./spec.ts";

export function actionParameterProblems({ action, scenario }: AzureSpec): string[] | null {
  const { live } = action;
  if (!live?.parameters_schema) return null;
  const supplied = scenario.live?.actions.flatMap(({ id, sets }) => (isAction(live, id) ? sets : [])) ?? [];
  return actionProblems(action.parameters, live.parameters_schema, supplied);
}

/** The gates that need no preflight, and so are passed before anything is written to Azure. */
export function readiness(spec: AzureSpec): Gate[] {
  return [...questionGates(spec), ...scopeGates(spec)];
}

function questionGates({ question, mechanism, signals, safety }: AzureSpec): Gate[] {
  // Azure's platform metrics are never negative.
  const onMetric = ({ signal }: Predicate) => "metric" in (signals[signal] ?? {});
  const always = question.steady_state.filter(
    (each) =>
      onMetric(each) &&
      ((each.operator === ">=" && each.threshold <= 0) || ([">", "!="].includes(each.operator) && each.threshold < 0)),
  );
  const never = safety.stop_when.filter(
    (each) =>
      onMetric(each) &&
      ((each.operator === "<" && each.threshold <= 0) || (["<=", "=="].includes(each.operator) && each.threshold < 0)),
  );
  const opaque = opaqueQueries(signals);
  return [
    gate(
      "steady-state",
      "notReady",
      `The steady state can be false: ${question.steady_state.map(formatPredicate).join(", ")}.`,
      question.steady_state.length === 0 && "Add `steady_state`, such as [successRate >= 99.5].",
      ...always.map(
        (each) => `"${formatPredicate(each)}" cannot be false. Choose a threshold that a failure would miss.`,
      ),
    ),
    gate(
      "mechanism-traceable",
      "notReady",
      mechanism ? `The fault has a proof: ${formatProbe(mechanism.probe)}.` : "",
      !mechanism &&
        "Add `mechanism`, with a `description` and a `probe` that is false before the fault and true under it.",
    ),
    gate(
      "observability",
      "notReady",
      opaque.length > 0
        ? unverified(`Whether the query of ${few(opaque)} yields its signal shows only when it runs.`)
        : `${plural(Object.keys(signals).length, "signal")}, each with a source.`,
      ...Object.entries(signals).map(
        ([name, source]) =>
          "logs" in source &&
          yields(source, name) === false &&
          `The query of "${name}" must name a column "${name}" or "value".`,
      ),
    ),
    gate(
      "stop-rule",
      "scopeUnverified",
      `A stop rule can trip: ${safety.stop_when.map(formatPredicate).join(", ")}.`,
      safety.stop_when.length === 0 &&
        "Add `stop_when`, such as [successRate < 90]. Azure has no stop rule of its own.",
      ...never.map(
        (each) => `"${formatPredicate(each)}" can never trip. Describe the breach, such as successRate < 90.`,
      ),
    ),
  ];
}

function scopeGates(spec: AzureSpec): Gate[] {
  const { workspace, scope, scenario, action } = spec;
  const supported = action.live?.applies_to ?? [];
  const fitKnown = supported.length > 0 && scope.resource_types.length > 0;
  const members = scenario.live?.actions.map(({ id }) => id) ?? [];
  const ofAction = actionParameterProblems(spec);
  const { live } = action;
  return [
    gate(
      "region",
      "scopeUnverified",
      workspace.live ? `The workspace is in ${workspace.live.location}.` : UNCHECKED,
      workspace.live &&
        workspace.expected_location !== null &&
        workspace.live.location !== workspace.expected_location &&
        `The workspace is in ${workspace.live.location}, not ${workspace.expected_location}. Correct azure.location or azure.workspace.`,
    ),
    gate(
      "scope-populated",
      "notReady",
      scope.discovered_count === null
        ? UNCHECKED
        : `${scope.projected_count} of ${plural(scope.discovered_count, "resource")} may be in reach.`,
      scope.discovered_count === 0
        ? "The workspace has discovered nothing. Give its identity Reader on each scope, then scope with --refresh-workspace."
        : scope.projected_count === 0 && "The filters and exclusions remove every discovered resource. Loosen them.",
    ),
    gate(
      "action-scope-fit",
      "notReady",
      fitKnown ? `${action.name} applies to a type in scope.` : UNCHECKED,
      fitKnown &&
        !scope.resource_types.some((type) => among(type, supported)) &&
        `${action.name} applies to ${few(supported)}, but the scope holds ${few(scope.resource_types)}. Choose another action or scope.`,
    ),
    gate(
      "action-in-scenario",
      "notReady",
      members.length > 0 ? `${scenario.name} holds ${action.name}.` : UNCHECKED,
      live &&
        members.length > 0 &&
        !members.some((id) => isAction(live, id)) &&
        `${scenario.name} runs ${few(members)}, and not ${action.name}. Name one of those, or another scenario.`,
    ),
    gate(
      "action-parameters",
      "notReady",
      ofAction ? "The action's parameters fit its schema." : UNCHECKED,
      ...(ofAction ?? []),
    ),
    gate(
      "scenario-parameters",
      "notReady",
      scenario.live?.parameter_spec ? "The scenario's parameters fit its list." : UNCHECKED,
      ...scenarioProblems(scenario.parameters, scenario.live?.parameter_spec ?? null),
    ),
  ];
}
