import { hashOf } from "../../hash.ts";
import { formatDuration } from "../../units.ts";
import type { Discovery, Leg } from "./discovery.ts";
import { faultKey, nameOf, sortedSet } from "./resource-id.ts";

export const executable = (legs: readonly Leg[]): Leg[] => legs.filter((leg) => leg.state === "run");

/** A leg that may run counts, since nobody can say that it will not. */
export const targetsOf = (legs: readonly Leg[]): string[] =>
  sortedSet(legs.flatMap((leg) => (leg.state === "skip" ? [] : leg.targets.map((target) => target.id))));

/** Covers faults, targets, parameters and times, so that a swapped resource changes it. */
export const effectivePlanHash = (legs: readonly Leg[]): string => hashOf(legs);

export function isAction(action: Pick<Discovery["action"], "name" | "canonical_id">, fault: string | null): boolean {
  return (
    fault !== null && [action.name, action.canonical_id].some((id) => id !== null && faultKey(id) === faultKey(fault))
  );
}

/** A short list in full, and the start of a long one. */
export const few = (items: readonly string[], most = 8): string =>
  items.slice(0, most).join(", ") + (items.length > most ? ` and ${items.length - most} more` : "");

export function formatLeg({ name, state, fault, parameters, duration_ms, targets }: Leg): string {
  if (state === "skip") return `${name} is skipped`;
  return [
    `${name} ${state === "run" ? "runs" : "may run"}`,
    fault,
    Object.keys(parameters).length > 0 && `with ${JSON.stringify(parameters)}`,
    targets.length > 0 && `on ${few(targets.map(({ id }) => nameOf(id)))}`,
    duration_ms !== null && `for ${formatDuration(duration_ms)}`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** How a fresh execution plan differs from the approved one, in words. */
export function differences(approved: readonly Leg[], now: readonly Leg[]): string[] {
  const [before, after] = [new Set(targetsOf(approved)), new Set(targetsOf(now))];
  const added = [...after].filter((id) => !before.has(id));
  const dropped = [...before].filter((id) => !after.has(id));
  const known = new Set(approved.map(hashOf));
  return [
    ...(added.length > 0 ? [`it would also hit ${few(added)}`] : []),
    ...(dropped.length > 0 ? [`it would no longer hit ${few(dropped)}`] : []),
    ...now.filter((leg) => !known.has(hashOf(leg))).map((leg) => `now ${formatLeg(leg)}`),
    ...approved.filter(({ name }) => !now.some((leg) => leg.name === name)).map(({ name }) => `${name} is gone`),
  ];
}
