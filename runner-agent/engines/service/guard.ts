import type { Reading } from "../../../app/core/kinds/service/events.ts";
import { isSampled } from "../../../app/core/kinds/service/spec.ts";
import { isPercentile, judgeLoad, type LoadSignal, loadSignals, type Tally } from "../../../app/core/load.ts";
import { formatPredicate, type Predicate, satisfies } from "../../../app/core/predicate.ts";
import { formatNumber, plural } from "../../../app/core/units.ts";
import type { Run } from "./run.ts";

const MAX_UNREADABLE = 3;

/** The stop rules. They act from just before the first fault: until then, a sick service is an unmet baseline. */
export class Guard {
  private on = false;
  private readonly latest = new Map<string, { reading: Reading; unreadable: number }>();
  private readonly run: Run;

  constructor(run: Run) {
    this.run = run;
  }

  /** Stops the run at once if a rule already trips, or if its signal is not readable now: no fault goes on unguarded. */
  enable(): void {
    if (!this.on) this.checkSignals(1);
    this.on = true;
  }

  read(reading: Reading): void {
    const unreadable = reading.value === null ? (this.latest.get(reading.signal)?.unreadable ?? 0) + 1 : 0;
    this.latest.set(reading.signal, { reading, unreadable });
    if (this.on) this.checkSignals(MAX_UNREADABLE);
  }

  /** `recent` holds the requests that ended in the last second. */
  watch(recent: Tally): void {
    const { spec } = this.run;
    if (!this.on || recent.duration_ms < 1000) return;
    for (const rule of spec.stop_when.filter((each) => !isSampled(spec, each))) {
      // Nothing ended for a whole second: no rate can be told from that, but the throughput can.
      const silent = rule.signal === "throughput" && recent.requests === 0 && satisfies(rule, 0);
      if (!silent && judgeLoad(rule, recent, spec.slo?.target) !== "held") continue;
      const value = loadSignals(recent, spec.slo?.target)[rule.signal as LoadSignal] ?? 0;
      // Any bound clears the target of `errorRate > 0`, so the rule must also be true on its face.
      if (!isPercentile(rule.signal) && !satisfies(rule, value)) continue;
      this.trip(
        rule,
        `${rule.signal} was ${formatNumber(value)} over the ${plural(recent.requests, "request")} of the last second`,
      );
    }
  }

  private checkSignals(limit: number): void {
    for (const rule of this.run.spec.stop_when) {
      const { reading, unreadable = 0 } = this.latest.get(rule.signal) ?? {};
      if (unreadable >= limit)
        this.trip(rule, `${rule.signal} could not be read ${plural(unreadable, "time")} running (${reading?.error})`);
      else if (typeof reading?.value === "number" && satisfies(rule, reading.value))
        this.trip(rule, `${rule.signal} was ${reading.value}`);
    }
  }

  private trip(rule: Predicate, reason: string): void {
    this.run.context.interrupt({ kind: "safeguard", name: formatPredicate(rule), reason });
  }
}
