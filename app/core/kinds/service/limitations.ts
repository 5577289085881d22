import type { Note } from "../../outcome.ts";
import { formatDuration } from "../../units.ts";
import { liftsAt } from "./faults.ts";
import { isSampled, ownLoad, type Spec } from "./spec.ts";

/** What a study of this shape cannot show, however it ends. */
export function limitationsOf(spec: Spec): Note[] {
  const outlasting = spec.faults.find(
    (fault) =>
      fault.type === "latency" &&
      (spec.search?.parameter === "delay" ? spec.search.to : fault.delay) >=
        liftsAt(fault, spec.windows.inject) - fault.at,
  );
  const notes: Record<string, string | false> = {
    "requests-not-independent":
      ownLoad(spec) !== null &&
      "The bounds treat requests as independent, and those in one outage are not. Only repetitions show the spread between runs.",
    "status-only":
      (ownLoad(spec)?.requests.some(({ expect }) => !expect) ?? false) &&
      "A reply is judged by its status alone. If the service reports errors with 200, set load.expect.",
    "sampled-signals":
      spec.steady_state.some((predicate) => isSampled(spec, predicate)) &&
      `Custom signals are sampled every ${formatDuration(spec.interval)}, and what happens between samples is not seen.`,
    "external-load":
      spec.load !== null && !ownLoad(spec) && "The load is a command, whose requests are not counted here.",
    "delay-outlasts-fault":
      outlasting !== undefined &&
      "A delay is as long as its fault is on, so no call meets all of it. Lengthen windows.inject.",
    "short-trials":
      spec.search !== null &&
      "Only the edges are confirmed with a whole inject window. Other trials end as soon as they are decided.",
    "one-fault-at-a-time":
      spec.explore && "Each failure is tried alone and once. The file's own faults are not among them.",
  };
  return Object.entries(notes).flatMap(([code, message]) => (message ? { code, message } : []));
}
