import type { Gate } from "../../kind.ts";
import { formatDuration } from "../../units.ts";
import { formatExposure } from "./exposure.ts";
import { gate, UNCHECKED, unverified } from "./gate.ts";
import { executable, few, formatLeg, isAction } from "./legs.ts";
import { SHORT_WINDOW_MS } from "./limitations.ts";
import { asText } from "./parameters.ts";
import { readiness } from "./readiness.ts";
import { inside, nameOf, same, sortedSet } from "./resource-id.ts";
import { type AzureSpec, legsOf } from "./spec.ts";
import { standing } from "./targeting.ts";

/** The two pauses come last, since accepting them is no use while anything else is wrong. */
export function gates(spec: AzureSpec): Gate[] {
  const { exercise, declared_vs_effective: effective } = spec;
  const legs = legsOf(spec);
  const exposure = formatExposure(exercise.model);
  return [
    ...readiness(spec),
    effectivePlan(spec),
    signalResources(spec),
    faultLength(spec),
    ...advisories(spec),
    gate(
      "exercise-sufficient",
      "weakExposure",
      exercise.model.weak || exercise.model.expected_events === null ? unverified(exposure) : exposure,
      exercise.model.weak &&
        !exercise.weak_accepted &&
        `Exposure is too weak: ${exposure} Lengthen the fault, add traffic, or set accept_weak_exposure: true.`,
    ),
    gate(
      "whole-scenario",
      "partialScenario",
      effective ? `${executable(legs).length} of ${legs.length} legs run.` : UNCHECKED,
      effective?.accepted === false &&
        `Only ${executable(legs).length} of the scenario's ${legs.length} legs would run: ${legs.map(formatLeg).join("; ")}. ` +
          `To accept that, repeat the command with --consent "${effective.partial_phrase}".`,
    ),
  ];
}

/** These never stop a study. */
function advisories({ action, safety, windows }: AzureSpec): Gate[] {
  const type = action.live?.action_type;
  const irreversible = type ? unverified(`A cancel may not call back a ${type} action.`) : UNCHECKED;
  const watched = `The fault is watched for up to ${formatDuration(windows.inject)}`;
  const short = unverified(`${watched}, which holds few points.`);
  return [
    gate("reversibility", "notReady", safety.reversible ? "A cancel lifts the fault." : irreversible),
    gate("injection-window", "notReady", windows.inject > SHORT_WINDOW_MS ? `${watched}.` : short),
  ];
}

function effectivePlan(spec: AzureSpec): Gate {
  const verdict = (...problems: (string | false)[]) =>
    gate("effective-plan", "scopeUnverified", "Azure's plan runs the action, inside the filters.", ...problems);
  const { live, name, parameters } = spec.action;
  if (!live) return gate("effective-plan", "scopeUnverified", UNCHECKED);
  if (!spec.declared_vs_effective)
    return verdict("Azure has not validated this configuration. Scope it with `shakedown scope`.");
  const running = executable(legsOf(spec)).filter((leg) => leg.targets.length > 0);
  if (running.length === 0)
    return verdict(
      "Azure would skip every leg of the scenario: nothing in scope matches. Check the filters and the workspace's scopes.",
    );
  const own = running.filter((leg) => isAction(live, leg.fault));
  const strays = legsOf(spec)
    .flatMap((leg) => leg.targets)
    .filter((target) => standing(spec.scope.blast_radius, target) === "excluded");
  const contradicted = own.flatMap((leg) =>
    Object.entries(leg.parameters).flatMap(([key, value]) => {
      const claimed = Object.entries(parameters).find(([written]) => same(written, key));
      return claimed && !same(asText(claimed[1]), asText(value))
        ? `The scenario sets ${key} to ${asText(value)}, and action_parameters cannot change that. Correct it, or set a scenario parameter.`
        : [];
    }),
  );
  return verdict(
    own.length === 0 && `No leg that runs is ${name}: ${running.map(formatLeg).join("; ")}. Name the action that runs.`,
    strays.length > 0 &&
      `Azure's plan hits ${few(strays.map(({ id }) => id))}, which the filters and exclusions rule out. Narrow the workspace's scopes.`,
    ...contradicted,
  );
}

function signalResources({ signals, mechanism, scope, workspace }: AzureSpec): Gate {
  if (!workspace.live) return gate("signal-resources", "notReady", UNCHECKED);
  const reach = [...workspace.live.scopes, ...scope.resources.map(({ id }) => id)];
  const names = sortedSet(scope.resources.map(({ id }) => nameOf(id)));
  const problems = Object.entries(signals).map(([name, source]) => {
    if ("logs" in source) return null;
    const { metric, resource } = source;
    if (!resource?.startsWith("/")) {
      const why = resource
        ? `not exactly one discovered resource is called "${resource}"`
        : "more than one resource is in scope";
      return `"${name}" needs a resource, since ${why}. Write metrics:${metric}@<resource>, with an id or one of: ${few(names)}.`;
    }
    const stray = name === mechanism?.probe.signal && !reach.some((outer) => inside(resource, outer));
    return (
      stray &&
      `The mechanism probe reads ${resource}, which is outside the workspace's scopes. Probe a resource that the fault can reach.`
    );
  });
  return gate("signal-resources", "notReady", "Each metric has its resource.", ...problems);
}

function faultLength({ fault_duration: { ms, source, acknowledged }, windows, action }: AzureSpec): Gate {
  if (ms === null) {
    const excused = !action.live || same(action.live.action_type, "Discrete") || acknowledged === "unknown";
    const problem =
      "Azure does not say how long the fault lasts. Set a duration parameter, or accept_fault_duration: unknown.";
    return gate("fault-duration", "notReady", unverified("The fault has no known length."), !excused && problem);
  }
  const length = `The fault lasts ${formatDuration(ms)} (by ${source.replace("-", " ")})`;
  return gate(
    "fault-duration",
    "notReady",
    `${length}.`,
    ms > windows.inject &&
      acknowledged !== ms &&
      `${length}, but is watched for ${formatDuration(windows.inject)}; if the cancel then fails, it runs on unwatched. ` +
        `Shorten it, lengthen windows.inject, or set accept_fault_duration: ${ms / 1e3}s.`,
  );
}
