import { satisfies } from "../../predicate.ts";
import { plural } from "../../units.ts";
import type { Reading, WindowName } from "./events.ts";
import { formatProbe, type Probe } from "./file.ts";
import { formatValue, inUnitOf, summarise, valuesOf } from "./series.ts";

export type Evidence = (window: WindowName, signal: string) => Reading | undefined;

export const evidenceOf =
  (readings: readonly (Reading & { window: WindowName })[]): Evidence =>
  (window, signal) =>
    readings.findLast((each) => each.window === window && each.signal === signal);

/** Is the probe true in a window? Null when its source could not say, which is never proof of anything. */
export function probeIn(
  window: WindowName,
  probe: Probe,
  evidence: Evidence,
): { holds: boolean | null; detail: string } {
  const raw = evidence(window, probe.signal);
  if (!("presence" in probe)) {
    const reading = inUnitOf(probe, raw);
    const { count, caveat } = summarise(reading);
    const hits = valuesOf(reading).filter((value) => satisfies(probe, value));
    if (caveat) return { holds: null, detail: `not measured: ${caveat}` };
    const example = hits[0] === undefined ? "" : ` (first ${formatValue(hits[0])})`;
    return { holds: hits.length > 0, detail: `true at ${hits.length} of ${plural(count, "point")}${example}` };
  }
  const { count, gaps, caveat } = summarise(raw);
  if (!raw || raw.error) return { holds: null, detail: `not measured: ${caveat}` };
  // A query that counts gives a zero where there is nothing.
  const present = valuesOf(raw).filter((value) => value !== 0).length;
  // The newest points of a baseline are only late.
  const due = window === "baseline" || window === "lead-in" ? count : count + gaps;
  // One lost point is an everyday gap; most of them is a silence.
  const holds = probe.presence === "appears" ? present > 0 : present * 2 < Math.max(1, due);
  return { holds, detail: `present at ${present} of ${plural(due, "point")}` };
}

/** The proof that the fault landed: false before it, and true under it. */
export function proveMechanism(probe: Probe, evidence: Evidence) {
  const [baseline, leadIn, during, after] = (["baseline", "lead-in", "inject", "recovery"] as const).map((window) =>
    probeIn(window, probe, evidence),
  );
  // What failed by itself in the last minutes before the fault was not yet in the baseline, and proves nothing.
  const before = leadIn?.holds ? leadIn : baseline;
  // Data that is only late, or a dead collector, is silent too, but does not come back with the fault's end.
  const mustReturn = "presence" in probe && probe.presence === "disappears";
  return {
    probe: formatProbe(probe),
    proven: before?.holds === false && during?.holds === true && (!mustReturn || after?.holds === false),
    detail: `before the fault ${before?.detail}; under it ${during?.detail}${mustReturn ? `; after it ${after?.detail}` : ""}`,
  };
}
