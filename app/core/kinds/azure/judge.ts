import { ofType } from "../../events.ts";
import type { Judgement } from "../../kind.ts";
import type { Outcome } from "../../outcome.ts";
import { plural } from "../../units.ts";
import { baselineObjection } from "./baseline.ts";
import { formatExposure } from "./exposure.ts";
import { few } from "./legs.ts";
import { notes, runLimitations } from "./limitations.ts";
import { type Events, type Observed, observe } from "./observe.ts";
import { type AzureSections, sectionsOf } from "./sections.ts";
import { type Checked, check } from "./series.ts";
import type { AzureSpec } from "./spec.ts";

export function judge(spec: AzureSpec, events: Events): Judgement<AzureSections> {
  const seen = observe(spec, events);
  const { outcome, verdict } = decide(spec, seen);
  const sections = sectionsOf(spec, seen, events, outcome);
  const unread = ofType(events, "azure.status-unread");
  const missed = seen.scenario_run.legs.flatMap(({ name, hits, targets }) =>
    hits > 0 && hits < targets ? `${name}, ${hits} of ${targets}` : [],
  );
  const dip = spec.question.steady_state
    .map((each) => check(each, seen.evidence("allowance", each.signal)))
    .find(({ status }) => status === "broken");
  return {
    outcome,
    verdict,
    exposed: seen.windows.inject !== null && unexercised(spec, seen) === null,
    warnings: notes(
      [
        "dip-after-fault",
        outcome === "passed" &&
          dip &&
          `In the first half of the recovery window, which is not judged, ${dip.predicate} ${dip.detail}.`,
      ],
      ["targets-missed", missed.length > 0 && `Azure's run reached only some of its targets: ${few(missed)}.`],
      [
        "status-unread",
        unread.length > 0 &&
          `The run's status went unread ${plural(unread.length, "time")}: ${unread[0]?.data.message}`,
      ],
    ),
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
