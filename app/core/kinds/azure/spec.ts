import { conform, suggest } from "../../conform.ts";
import type { Document, Path } from "../../document.ts";
import { GATE, gateRefusal, Refusal } from "../../errors.ts";
import { hashOf } from "../../hash.ts";
import type { Frozen, StudyInput } from "../../kind.ts";
import { Discovery } from "./discovery.ts";
import { exposureModel, faultDuration, isReversible } from "./exposure.ts";
import { AzureFile, AzureOptions } from "./file.ts";
import { effectivePlanHash, executable, targetsOf } from "./legs.ts";
import { scenarioParameters } from "./parameters.ts";
import { given, partialPhrase } from "./phrases.ts";
import { lowerSet, nameOf, typeOf } from "./resource-id.ts";
import type { SignalSource } from "./signal.ts";
import { configurationBody, standing, workspaceId } from "./targeting.ts";

export const API_VERSIONS = { chaos: "2026-05-01-preview", roles: "2022-04-01", metrics: "2024-02-01" };

export type AzureSpec = ReturnType<typeof buildSpec>;
export type AzureStudy = AzureFile & { azure: { scenario: string; action: string } };

/** A file that is whole enough to scope. A listing needs less, and reads `AzureFile` alone. */
export function readStudy(document: Document): AzureStudy {
  const file = conform(document, AzureFile);
  const { scenario, action } = file.azure;
  if (!scenario)
    throw document.refuse(["azure", "scenario"], "this key is required. `scope --list-scenarios` shows the choices.");
  if (!action)
    throw document.refuse(["azure", "action"], "this key is required. `scope --list-actions` shows the choices.");
  const known = Object.keys(file.signals);
  const uses: [Path, string | undefined][] = [
    ...(["steady_state", "stop_when"] as const).flatMap((key) =>
      file[key].map(({ signal }, at): [Path, string] => [[key, at], signal]),
    ),
    [["mechanism", "probe"], file.mechanism?.probe.signal],
    [["exposure", "observed"], file.exposure.observed],
  ];
  for (const [path, signal] of uses) {
    if (signal === undefined || known.includes(signal)) continue;
    const { failure } = document.refuse(
      path,
      `"${signal}" is not one of the study's \`signals\`.${suggest(signal, known)}`,
    );
    throw new Refusal({ ...failure, exitCode: path[0] === "stop_when" ? GATE.scopeUnverified : GATE.notReady });
  }
  return { ...file, azure: { ...file.azure, scenario, action } };
}

export function freeze({ document, vars, options, discovery }: StudyInput): Frozen<AzureSpec> {
  const file = readStudy(document);
  if (Object.keys(vars).length > 0)
    throw document.refuse([], "An Azure study takes no --var. Write the value in the file.");
  const found = discovery === undefined || discovery === null ? null : Discovery.safeParse(discovery).data;
  if (found === undefined || (found && found.target_hash !== hashOf(file.azure))) {
    throw gateRefusal(
      "scopeUnverified",
      "The discovery that came with this file is not for it. Scope it with `shakedown scope`.",
    );
  }
  const spec = buildSpec(file, conform(document, AzureOptions, options, ["options"]), found);
  return { name: file.name, spec, secrets: [], lock: file.lock, runs_on: file.runs_on };
}

/** How often to ask Azure, and how long to wait for its late data. Windows under a minute only make sense in a rehearsal. */
export function pacing({ windows, interval }: AzureFile) {
  return {
    interval: interval ?? Math.max(100, Math.min(20_000, Math.round(windows.inject / 10))),
    ingestion: windows.ingestion ?? (windows.inject < 6e4 ? windows.inject : 5 * 6e4),
  };
}

/** A metric names its resource by id, by a name that only one resource has, or not at all when there is only one. */
function resolveSource(source: SignalSource, discovered: string[], ...narrower: string[][]): SignalSource {
  if ("logs" in source || source.resource?.startsWith("/")) return source;
  const candidates = source.resource ? [discovered.filter((id) => nameOf(id) === source.resource)] : narrower;
  return { ...source, resource: candidates.find((ids) => ids.length === 1)?.[0] ?? source.resource };
}

export function buildSpec(file: AzureStudy, options: AzureOptions, found: Discovery | null) {
  const { azure: target, windows } = file;
  const source = found ? "live" : "unverified-offline";
  const id = workspaceId(target, found?.workspace.name ?? target.workspace);
  const scenarioName = found?.scenario.name ?? target.scenario;
  const scenarioId = `${id}/scenarios/${scenarioName}`;
  const declared = found?.scenario.parameter_spec ?? null;
  const parameters = scenarioParameters(target.parameters, declared);
  const actionType = found?.action.action_type ?? null;
  const legs = found?.preflight?.legs ?? [];

  const planned = new Map(legs.flatMap((leg) => leg.targets).map((each) => [each.id, each]));
  const discovered = lowerSet(found?.resources ?? []);
  const resources = discovered.map((id) => ({
    id,
    standing: standing(target, planned.get(id) ?? { id, locations: [], zones: [] }),
  }));
  const projected = resources.filter((each) => each.standing !== "excluded").map((each) => each.id);
  const scope_hash = hashOf({
    workspace: id.toLowerCase(),
    scopes: lowerSet(found?.workspace.scopes ?? []),
    region: found?.region ?? null,
  });
  const duration = faultDuration(legs, parameters, declared);
  const partial = executable(legs).length < legs.length ? partialPhrase(scope_hash, scenarioName, legs) : null;
  const signals = Object.entries(file.signals).map(
    ([name, each]) => [name, resolveSource(each, discovered, projected, targetsOf(legs))] as const,
  );

  return {
    scope_hash,
    adapter: options.adapter,
    cloud: target.cloud,
    question: { hypothesis: file.hypothesis ?? null, steady_state: file.steady_state },
    mechanism: file.mechanism ?? null,
    exercise: {
      model: exposureModel(file, actionType, duration.ms),
      observed: file.exposure.observed ?? null,
      weak_accepted: file.accept_weak_exposure,
    },
    workspace: { id, name: nameOf(id), expected_location: target.location ?? null, live: found?.workspace ?? null },
    scope: {
      region: found?.region ?? null,
      blast_radius: { filters: target.filters, exclusions: target.exclusions },
      resources,
      resource_types: lowerSet(projected.flatMap((each) => typeOf(each) ?? [])),
      discovered_count: found && discovered.length,
      projected_count: found && projected.length,
    },
    scenario: { source, id: scenarioId, name: scenarioName, parameters, live: found?.scenario ?? null },
    action: {
      source,
      name: found?.action.name ?? target.action,
      parameters: target.action_parameters,
      live: found?.action ?? null,
    },
    configuration: configurationBody(scenarioId, parameters, target),
    declared_vs_effective: found?.preflight
      ? {
          ...found.preflight,
          effective_plan_hash: effectivePlanHash(legs),
          partial_phrase: partial,
          accepted: partial === null || given(options.phrases, partial),
        }
      : null,
    windows: { ...windows, ...pacing(file) },
    fault_duration: { ...duration, acknowledged: file.accept_fault_duration ?? null },
    safety: { reversible: isReversible(actionType), stop_when: file.stop_when },
    signals: Object.fromEntries(signals),
    discovery: found && {
      api_versions: API_VERSIONS,
      actions_found: found.actions_found,
      scenarios_found: found.scenarios_found,
      workspace_evaluation: found.evaluation,
    },
  };
}

export const legsOf = (spec: AzureSpec) => spec.declared_vs_effective?.legs ?? [];
