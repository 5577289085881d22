import type { Leg } from "./discovery.ts";
import type { RunState } from "./events.ts";
import { executable, targetsOf } from "./legs.ts";
import { among, faultKey, same, sortedSet } from "./resource-id.ts";

type Entry = RunState["legs"][number];

/** The entries of the run's summary that began. One cancelled while it waited its turn lacks the others' start time. */
function begun({ legs }: RunState): Entry[] {
  const timed = legs.some(({ started_at }) => started_at !== null);
  const calledOff = ({ state, started_at }: Entry) => timed && started_at === null && /^cancel/i.test(state);
  return legs.filter((entry) => !among(entry.state, ["Pending", "Skipped"]) && !calledOff(entry));
}

/** The target that `id` is, or is a part of. */
function targetOf(id: string, targets: ReadonlySet<string>): string | null {
  if (targets.has(id)) return id;
  return id.includes("/") ? targetOf(id.slice(0, id.lastIndexOf("/")), targets) : null;
}

/** What the run acted on, by Azure's own account. `Succeeded` alone shows nothing: a run with no target succeeds too. */
export const touchedBy = (run: RunState): string[] => sortedSet(begun(run).flatMap((leg) => leg.resources));

/** What the run touched that is neither a target of the plan nor a part of one. */
export function collateral(legs: readonly Leg[], run: RunState): string[] {
  const planned = new Set(targetsOf(legs));
  return touchedBy(run).filter((id) => targetOf(id, planned) === null);
}

/** Each fault of the plan, with what Azure says became of it. */
export function legOutcomes(legs: readonly Leg[], run: RunState | null) {
  const faults = executable(legs).filter((leg) => leg.targets.length > 0);
  const entries = entriesOf(faults, run?.legs ?? [], legs);
  const started = run ? begun(run) : [];
  return faults.map((leg) => {
    const entry = entries.get(leg);
    return {
      name: leg.name,
      fault: leg.fault,
      state: entry?.state ?? null,
      targets: leg.targets.length,
      hits: entry && started.includes(entry) ? reached(leg, entry) : 0,
      started_at: entry?.started_at ?? null,
      ended_at: entry?.ended_at ?? null,
    };
  });
}

/** How many of a leg's targets an entry names. */
function reached(leg: Leg, { resources }: Entry): number {
  const targets = new Set(leg.targets.map(({ id }) => id));
  return new Set(resources.flatMap((id) => targetOf(id, targets) ?? [])).size;
}

/** A summary names a leg by its key, by its fault, or by another spelling of that. No entry stands for two legs. */
function entriesOf(faults: readonly Leg[], summary: readonly Entry[], all: readonly Leg[]): Map<Leg, Entry> {
  const isFault = (leg: Leg, entry: Entry) => faultKey(entry.name) === faultKey(leg.fault ?? leg.name);
  const isKey = (leg: Leg, entry: Entry) => same(entry.name, leg.name);
  const ways: ((leg: Leg, entry: Entry) => boolean)[] = [
    isKey,
    (leg, entry) => isFault(leg, entry) && reached(leg, entry) > 0,
    (leg, entry) => !all.some((other) => isKey(other, entry) || isFault(other, entry)) && reached(leg, entry) > 0,
  ];
  const entries = new Map<Leg, Entry>();
  for (const fits of ways) {
    for (const leg of faults.filter((each) => !entries.has(each))) {
      const entry = summary.find((each) => fits(leg, each) && ![...entries.values()].includes(each));
      if (entry) entries.set(leg, entry);
    }
  }
  return entries;
}
