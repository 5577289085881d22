import { formatDuration, formatNumber, tidy } from "../../units.ts";
import type { Discovery, Leg } from "./discovery.ts";
import { isoDuration } from "./duration.ts";
import type { AzureFile } from "./file.ts";
import { isDuration } from "./parameters.ts";
import { among } from "./resource-id.ts";

/** The fault lasts as long as the run does, and a cancel lifts it. */
export const isReversible = (actionType: string | null): boolean => among(actionType, ["Continuous", "Cancelable"]);

/** How long the fault lasts, which is not how long it is watched. Azure's own plan knows best, then the parameter. */
export function faultDuration(
  legs: Leg[],
  given: Record<string, string>,
  declared: Discovery["scenario"]["parameter_spec"],
) {
  const planned = legs.flatMap((leg) => (leg.state !== "skip" && leg.fault !== null ? (leg.duration_ms ?? []) : []));
  if (planned.length > 0) return { source: "execution-plan", ms: planned.reduce((a, b) => Math.max(a, b)) };
  const configured = Object.entries(given).find(([name]) => isDuration(name))?.[1];
  const ms = isoDuration(configured ?? declared?.find(({ name }) => isDuration(name))?.default ?? "");
  if (ms === null) return { source: "unknown", ms };
  return { source: configured === undefined ? "scenario-default" : "parameter", ms };
}

/** How many real events should meet the fault, if they arrive at random. What is unknown is null, never zero. */
export function exposureModel({ exposure, windows }: AzureFile, actionType: string | null, faultMs: number | null) {
  const lasting = isReversible(actionType) || actionType === null;
  const longest = Math.min(windows.inject, lasting ? (faultMs ?? Infinity) : Infinity);
  const { events_per_second = null, eligible_fraction = 1 } = exposure;
  // A window that nobody knows is no longer than the longest, and even that may be too short.
  const hopeless = events_per_second !== null && events_per_second * eligible_fraction * longest < 1e3;
  const open = exposure.vulnerable_window ?? (isReversible(actionType) ? faultMs : null) ?? (hopeless ? longest : null);
  const window_ms = open === null ? null : Math.min(open, longest);
  const expected =
    events_per_second === null || window_ms === null
      ? null
      : tidy((events_per_second * eligible_fraction * window_ms) / 1e3);
  return {
    events_per_second,
    eligible_fraction,
    window_ms,
    expected_events: expected,
    probability_of_one: expected === null ? null : Number((-Math.expm1(-expected)).toPrecision(6)),
    weak: expected !== null && expected < 1,
  };
}

export function formatExposure(model: ReturnType<typeof exposureModel>): string {
  const { events_per_second, eligible_fraction, window_ms, expected_events, probability_of_one } = model;
  if (expected_events === null || window_ms === null) {
    const lacking = [
      events_per_second === null && "exposure.events_per_second",
      window_ms === null && "exposure.vulnerable_window",
    ];
    return `Exposure is unknown without ${lacking.filter(Boolean).join(" and ")}.`;
  }
  return (
    `${events_per_second}/s × ${eligible_fraction} eligible × ${formatDuration(window_ms)} = ${formatNumber(expected_events, 3)} ` +
    `events should meet the fault (a ${formatNumber(Math.min(99.9, 100 * (probability_of_one ?? 0)), 1)}% chance of at least one).`
  );
}
