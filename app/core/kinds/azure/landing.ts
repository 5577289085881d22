import type { Leg } from "./discovery.ts";
import type { RunState } from "./events.ts";
import { executable, targetsOf } from "./legs.ts";
import { among, faultKey, same, sortedSet } from "./resource-id.ts";

const started = ({ state }: { state: string }) => !among(state, ["Pending", "Skipped"]);

/** What the run acted on, by Azure's own account. `Succeeded` alone shows nothing: a run with no target succeeds too. */
export const touchedBy = (run: RunState): string[] =>
  sortedSet(run.legs.filter(started).flatMap((leg) => leg.resources));

/** What the run touched that is neither a target of the plan nor a part of one. */
export function collateral(legs: readonly Leg[], run: RunState): string[] {
  const planned = new Set(targetsOf(legs));
  const covered = (id: string): boolean =>
    id !== "" && (planned.has(id) || covered(id.slice(0, Math.max(0, id.lastIndexOf("/")))));
  return touchedBy(run).filter((id) => !covered(id));
}

/** Each fault of the plan, with what Azure says became of it. A summary names a leg by its key or by its fault. */
export function legOutcomes(legs: readonly Leg[], run: RunState | null) {
  return executable(legs)
    .filter((leg) => leg.targets.length > 0)
    .map(({ name, fault, targets }) => {
      const entry =
        run?.legs.find((each) => same(each.name, name)) ??
        run?.legs.find((each) => faultKey(each.name) === faultKey(fault ?? name));
      const hits = entry && started(entry) ? entry.resources.length : 0;
      return {
        name,
        fault,
        state: entry?.state ?? null,
        targets: targets.length,
        hits,
        started_at: entry?.started_at ?? null,
        ended_at: entry?.ended_at ?? null,
      };
    });
}
