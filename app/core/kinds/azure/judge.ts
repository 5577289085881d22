import { ofType } from "../../events.ts";
import type { Judgement } from "../../kind.ts";
import type { Note, Outcome } from "../../outcome.ts";
import { formatDuration, plural } from "../../units.ts";
import { baselineObjection } from "./baseline.ts";
import { formatExposure } from "./exposure.ts";
import { findings } from "./findings.ts";
import { few } from "./legs.ts";
import { notes } from "./limitations.ts";
import { type Events, type Observed, observe } from "./observe.ts";
import { formatGrants } from "./phrases.ts";
import type { Checked } from "./series.ts";
import { API_VERSIONS, type AzureSpec } from "./spec.ts";

export type AzureSections = ReturnType<typeof sectionsOf>;

export function judge(spec: AzureSpec, events: Events): Judgement<AzureSections> {
  const seen = observe(spec, events);
  const { outcome, verdict } = decide(spec, seen);
  const sections = sectionsOf(spec, seen, events, outcome);
  const unread = ofType(events, "azure.status-unread");
  return {
    outcome,
    verdict,
    exposed: seen.windows.inject !== null && unexercised(spec, seen) === null,
    warnings: notes([
      "status-unread",
      unread.length > 0 && `The run's status went unread ${plural(unread.length, "time")}: ${unread[0]?.data.message}`,
    ]),
    limitations: runLimitations(spec, seen, events),
    sections,
  };
}

/** Why the fault cannot be said to have met anything, or null. */
function unexercised(spec: AzureSpec, { scenario_run: run, mechanism, exercise }: Observed): string | null {
  const idle = run.legs.filter((leg) => leg.hits === 0).map((leg) => leg.name);
  if (run.touched.length === 0) return `Azure's run ended as ${run.status ?? "unknown"} and touched no resource`;
  if (idle.length > 0) return `Azure's run ended as ${run.status}, but ${few(idle)} touched no resource`;
  if (!mechanism?.proven)
    return `The probe ${mechanism?.probe} did not prove that the fault landed: ${mechanism?.detail}`;
  if (exercise.observed_events === 0)
    return `The fault landed, but ${spec.exercise.observed} counted no event under it`;
  if (exercise.exercised === false)
    return `The fault landed, but probably met nothing: ${formatExposure(exercise).slice(0, -1)}`;
  if (spec.exercise.observed && !exercise.exercised)
    return `The fault landed, but ${spec.exercise.observed}, which counts what met it, was not measured`;
  return null;
}

function decide(spec: AzureSpec, seen: Observed): { outcome: Outcome; verdict: string } {
  const { windows, scenario_run: run } = seen;
  const say = (outcome: Outcome, verdict: string) => ({ outcome, verdict: `${verdict.replace(/\.$/, "")}.` });
  const objection = windows.baseline && baselineObjection(spec, seen.evidence);
  if (objection) return objection;
  if (run.collateral.length > 0)
    return say("deviated", `The run touched resources outside the plan: ${few(run.collateral)}`);
  if (!windows.baseline || !windows.inject) return say("undecided", "No evidence was read under the fault");

  const [during, after] = [windows.inject.predicates, windows.recovery?.predicates ?? []];
  const find = (test: (each: Checked) => boolean) => {
    const [under, later] = [during.find(test), after.find(test)];
    const found = under ?? later;
    return (
      found &&
      `${under ? "Under" : "After"} the fault, ${found.predicate} ${found.measured ? "" : "was "}${found.detail}`
    );
  };
  const broke = find(({ status }) => status === "broken");
  if (broke) {
    const recovered = after.length > 0 && after.every(({ status }) => status === "held");
    const since = after.some(({ status }) => status === "broken")
      ? "it did not recover"
      : recovered
        ? "it recovered"
        : "its recovery was not fully measured";
    return say("deviated", `${broke}; ${since}`);
  }
  // With nothing touched the windows say nothing, however well they were measured.
  const idle = unexercised(spec, seen);
  if (idle && run.touched.length === 0) return say("not-exercised", idle);
  const blind = find(({ measured }) => measured === 0);
  if (blind) return say("probe-error", blind);
  if (idle) return say("not-exercised", idle);
  const patchy = find(({ status }) => status === "undecided");
  if (patchy) return say("undecided", `${patchy}; a pass needs every point`);
  if (!run.complete)
    return say("undecided", `Azure's run did not complete (${run.status}), so only part of the fault was tried`);
  if (!windows.recovery)
    return say("undecided", "The steady state held under the fault, but recovery was not measured");
  const held = during.map(({ predicate, detail }) => `${predicate} ${detail}`).join(" and ");
  return say(
    "passed",
    `With ${spec.action.name} on ${plural(run.touched.length, "resource")}, proven by ${seen.mechanism?.probe}, ${held}, and afterwards too`,
  );
}

/** The verdict in the words of the chaos-study method. */
function methodVerdict(outcome: Outcome, { windows, scenario_run }: Observed, events: Events): string {
  const stopped = ["run.interrupted", "run.failed", "run.lost"].some((type) =>
    events.some((event) => event.type === type),
  );
  if (scenario_run.collateral.length > 0) return "Critical collateral damage";
  if (outcome === "deviated") {
    return windows.recovery?.predicates.every(({ status }) => status === "held")
      ? "Degraded but recovered"
      : "Steady state breached";
  }
  if (stopped) return "Inconclusive";
  return outcome === "passed" ? "Steady state held" : outcome === "not-exercised" ? "Not exercised" : "Inconclusive";
}

function sectionsOf(spec: AzureSpec, seen: Observed, events: Events, outcome: Outcome) {
  const { windows, mechanism, exercise, scenario_run, readings } = seen;
  const began = ofType(events, "azure.executing")[0]?.at ?? windowEnd(readings);
  const lifted = ofType(events, "azure.lifted")[0]?.data;
  const seconds = (at: number) => Math.round(at - began) / 1e3;
  return {
    study_verdict: methodVerdict(outcome, seen, events),
    findings: findings(spec, seen, events),
    windows,
    mechanism,
    exercise,
    scenario_run,
    /** In seconds from the start of the fault. */
    timeline: {
      fault: lifted ? { from: seconds(lifted.from), to: seconds(lifted.to) } : null,
      signals: Object.keys(spec.signals).map((signal) => {
        const own = readings.filter((reading) => reading.signal === signal);
        // A point on the edge of two windows is read with both.
        const points = own.flatMap(({ points, from, to }) =>
          points.map(([at, value]): [number, number | null] => [seconds(at ?? (from + to) / 2), value]),
        );
        return {
          signal,
          unit: own.find(({ unit }) => unit)?.unit ?? null,
          thresholds: spec.question.steady_state
            .filter((each) => each.signal === signal && !each.unit)
            .map((each) => each.threshold),
          points: [...new Map(points.map((point) => [String(point), point])).values()].sort((a, b) => a[0] - b[0]),
        };
      }),
    },
    azure: {
      workspace: spec.workspace.id,
      scenario: spec.scenario.name,
      action: spec.action.name,
      adapter: spec.adapter,
      scope_hash: spec.scope_hash,
      effective_plan_hash: spec.declared_vs_effective?.effective_plan_hash ?? null,
      api_versions: API_VERSIONS,
      grants: ofType(events, "azure.granted").flatMap(({ data }) => formatGrants(data)),
      calls: ofType(events, "azure.call").map(({ data }) => data),
    },
  };
}

const windowEnd = (readings: Observed["readings"]) => readings[0]?.to ?? 0;

function runLimitations(
  spec: AzureSpec,
  { readings, mechanism, scenario_run: run, windows }: Observed,
  events: Events,
): Note[] {
  const validated = ofType(events, "azure.validated")[0]?.data;
  const others = validated?.other_active_runs ?? [];
  const lacking = [windows.inject, windows.recovery].flatMap((window) =>
    Object.entries(window?.signals ?? {}).flatMap(([name, { count, gaps }]) => (count === 0 || gaps > 0 ? name : [])),
  );
  const coarse = readings.find(({ window, step_ms, from, to }) => window === "inject" && (step_ms ?? 0) > to - from);
  const left = ofType(events, "undo.played").flatMap(({ data }) => (data.ok ? [] : data.description));
  const drifted = validated && validated.effective_plan_hash !== spec.declared_vs_effective?.effective_plan_hash;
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
    ["L9", drifted && "Azure's plan had changed since the study was scoped."],
    ["L13", run.executed && run.timing !== "exact" && `When the action began and ended is ${run.timing}.`],
    ["L14", left.length > 0 && `Not shown to be gone: ${few(left)}.`],
  );
}
