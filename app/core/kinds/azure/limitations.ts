import { ofType } from "../../events.ts";
import type { Note } from "../../outcome.ts";
import { formatDuration, plural } from "../../units.ts";
import { formatExposure } from "./exposure.ts";
import { executable, few, targetsOf } from "./legs.ts";
import type { Events, Observed } from "./observe.ts";
import { actionParameterProblems } from "./readiness.ts";
import { same } from "./resource-id.ts";
import { opaqueQueries } from "./signal.ts";
import { type AzureSpec, legsOf } from "./spec.ts";

export const SHORT_WINDOW_MS = 3 * 60_000;

/** The notes whose message is text. */
export const notes = (...entries: [code: string, message: string | false | null | undefined][]): Note[] =>
  entries.flatMap(([code, message]) => (message ? { code, message } : []));

/** What the plan alone shows that a run cannot tell. The codes are those of the chaos-study method. */
export function planLimitations(spec: AzureSpec): Note[] {
  const { workspace, scenario, action, scope, windows, exercise } = spec;
  const legs = legsOf(spec);
  const hit = new Set(targetsOf(legs));
  const unplaced = scope.resources.filter(({ id, standing }) => standing === "unverified" && hit.has(id));
  const opaque = opaqueQueries(spec.signals);
  const unpublished = [
    !action.live?.action_type && "the action's type",
    !action.live?.applies_to.length && "the action's target types",
    !actionParameterProblems(spec) && "a usable schema of the action's parameters",
    !scenario.live?.parameter_spec && "the scenario's parameters",
  ].filter(Boolean);
  const unsent = Object.keys(action.parameters);
  return notes(
    [
      "L1",
      "One scenario, one scope and one window: the result says nothing of other faults, or of another day's load.",
    ],
    ["L2", opaque.length > 0 && `Whether the query of ${few(opaque)} yields its signal shows only when it runs.`],
    [
      "L5",
      exercise.model.events_per_second === 0 &&
        "The study states that there is no traffic, which is unlike production.",
    ],
    [
      "L6",
      same(action.live?.action_type, "Discrete") &&
        "The action is discrete: a cancel cannot call it back, and its effects mix with whatever else happens.",
    ],
    [
      "L7",
      windows.inject <= SHORT_WINDOW_MS &&
        `An inject window of ${formatDuration(windows.inject)} holds few points, and may miss slow effects.`,
    ],
    [
      "L10",
      !workspace.live &&
        "Scoped without Azure: the workspace, scenario, action and targets are unverified, and this plan cannot run.",
    ],
    ["L10", workspace.live && unpublished.length > 0 && `Azure did not publish ${unpublished.join(", ")}.`],
    [
      "L10",
      unplaced.length > 0 &&
        `The zone, location or tags of ${plural(unplaced.length, "target")} could not be checked here; Azure applies the filters.`,
    ],
    [
      "L10",
      unsent.length > 0 &&
        `Azure has no place for action_parameters (${few(unsent)}): they are checked, and the scenario sets its own.`,
    ],
    [
      "L11",
      executable(legs).length < legs.length &&
        `Only ${executable(legs).length} of the scenario's ${legs.length} legs run.`,
    ],
    ["L12", (exercise.model.weak || exercise.model.expected_events === null) && formatExposure(exercise.model)],
    [
      "L14",
      workspace.live?.created_by_shakedown &&
        `The workspace was made by --create-workspace, and stays with its Reader roles. To remove it: az resource delete --ids ${workspace.id}`,
    ],
    ["L15", !workspace.live && "The design is provisional until it is scoped against the live workspace."],
    [
      "external-adapter",
      spec.adapter === "external" && "Every answer from Azure is relayed by the host, and is only as true as the host.",
    ],
  );
}

/** What the run itself fell short of showing. */
export function runLimitations(
  spec: AzureSpec,
  { readings, mechanism, scenario_run: run, windows }: Observed,
  events: Events,
): Note[] {
  const others = ofType(events, "azure.validated")[0]?.data.other_active_runs ?? [];
  const lacking = [windows.inject, windows.recovery].flatMap((window) =>
    Object.entries(window?.signals ?? {}).flatMap(([name, { count, gaps }]) => (count === 0 || gaps > 0 ? name : [])),
  );
  const coarse = readings.find(({ window, step_ms, from, to }) => window === "inject" && (step_ms ?? 0) > to - from);
  const left = ofType(events, "undo.played").flatMap(({ data }) => (data.ok ? [] : data.description));
  const executed = ofType(events, "azure.status").at(-1)?.data.effective_plan_hash;
  const drifted = executed && executed !== spec.declared_vs_effective?.effective_plan_hash;
  return notes(
    ["L2", lacking.length > 0 && `Not measured at every point: ${few([...new Set(lacking)])}.`],
    ["L3", run.executed && !mechanism?.proven && "The mechanism probe did not prove that the fault landed."],
    [
      "L4",
      coarse &&
        `One point of ${coarse.signal} covers ${formatDuration(coarse.step_ms ?? 0)}, which is longer than the fault was watched.`,
    ],
    ["L6", others.length > 0 && `Other runs of this scenario were active: ${few(others)}.`],
    [
      "L8",
      run.executed &&
        (!run.complete || run.cancelled_at_window_end) &&
        `Azure's run stopped early (${run.status ?? "status unknown"}).`,
    ],
    [
      "L9",
      drifted &&
        "The plan that Azure's run carries differs from the one that it validated. Read the run in Chaos Studio.",
    ],
    ["L13", run.executed && run.timing !== "exact" && `When the action began and ended is ${run.timing}.`],
    ["L14", left.length > 0 && `Not shown to be gone: ${few(left)}.`],
  );
}
