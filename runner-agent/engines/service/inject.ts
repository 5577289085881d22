import type { TrialPlan } from "../../../app/core/kinds/service/events.ts";
import { during } from "../../../app/core/kinds/service/evidence.ts";
import { describeFault, type Fault, liftsAt, lingers, timeOn } from "../../../app/core/kinds/service/faults.ts";
import { lingerMs } from "../../../app/core/kinds/service/spec.ts";
import { trialDecision } from "../../../app/core/kinds/service/stopping.ts";
import { faultsOf } from "../../../app/core/kinds/service/trial.ts";
import { type Armed, arm } from "./faults.ts";
import type { Meter, Watch } from "./meter.ts";
import type { Run } from "./run.ts";
import type { Stack } from "./stack.ts";

/** Short enough that a sequential test loses little by waiting for the slice to end. */
export const SLICE_MS = 100;

/** One inject window: arms and lifts each fault on its schedule, and leaves none on however it ends. */
export class Injection {
  private readonly on = new Map<number, { fault: Fault; armed: Armed }>();
  private readonly lifts: Promise<void>[] = [];
  private readonly cut = new AbortController();
  private over = false;
  private readonly run: Run;
  private readonly stack: Stack;
  private readonly meter: Meter;
  private readonly plan: TrialPlan;

  constructor(run: Run, stack: Stack, meter: Meter, plan: TrialPlan) {
    this.run = run;
    this.stack = stack;
    this.meter = meter;
    this.plan = plan;
  }

  /** Returns once every fault is lifted. `closed` resolves when the window's last request has ended too. */
  async perform(): Promise<{ closed: Promise<void> }> {
    const { run, meter, cut } = this;
    const { inject } = run.spec.windows;
    const faults = faultsOf(run.spec, this.plan);
    const spans = timeOn(
      faults.map(([, fault]) => fault),
      inject,
    );
    const moments = [...new Set([inject, ...faults.flatMap(([, fault]) => [fault.at, liftsAt(fault, inject)])])];
    const windows: Promise<unknown>[] = [];
    let start = run.now();
    try {
      for (const moment of moments.sort((a, b) => a - b)) {
        if (await run.wait(start + moment - run.now(), cut.signal)) break;
        if (spans.some(([, to]) => to === moment)) meter.settle();
        this.lift((fault) => liftsAt(fault, inject) === moment && !lingers(fault));
        for (const [index, fault] of faults.filter(([, { at }]) => at === moment)) {
          await this.arm(index, fault, liftsAt(fault, inject) - moment);
        }
        const span = spans.find(([from]) => from === moment);
        if (span) windows.push(meter.open("inject", span[1] - span[0], this.watch()));
        // A fault is judged from when it begins, but its time on counts only from when it has taken effect.
        await run.during(Promise.all([...this.on.values()].map(({ armed }) => armed.settled)));
        // Nor does a timer that fired late shorten it: the exposure gate counted on every request.
        start = run.now() - moment;
      }
      this.over = true;
      if (cut.signal.aborted) meter.settle();
      else if (this.on.size > 0) await run.until(Promise.all(windows), lingerMs(run.spec));
    } finally {
      this.lift(() => true);
      await Promise.all(this.lifts);
    }
    const early = cut.signal.aborted;
    // What was still under way at an early end is no longer part of the window, so there is nothing to wait for.
    return { closed: (early ? Promise.resolve() : Promise.all(windows)).then(() => meter.closed("inject", early)) };
  }

  private async arm(index: number, fault: Fault, durationMs: number): Promise<void> {
    const { run } = this;
    // One fault may follow another on the same thing, whose undo must not undo this one.
    if (!("proxy" in fault)) await run.during(Promise.all(this.lifts));
    run.context.signal.throwIfAborted();
    this.on.set(index, { fault, armed: await arm(run, this.stack, fault, index, durationMs) });
    run.record("fault.armed", { fault: index, offset_ms: run.now(), label: describeFault(fault) });
  }

  /** Other faults are lifted at once. Undo commands may depend on that and on each other, so they follow, last first. */
  private lift(due: (fault: Fault) => boolean): void {
    const { run } = this;
    const chosen = [...this.on].filter(([, { fault }]) => due(fault)).reverse();
    chosen.sort(([, a], [, b]) => Number(a.fault.type === "command") - Number(b.fault.type === "command"));
    for (const [index, { fault, armed }] of chosen) {
      this.on.delete(index);
      const lifting = fault.type === "command" ? Promise.all(this.lifts).then(armed.lift) : armed.lift();
      this.lifts.push(
        lifting.then((effect) => run.record("fault.lifted", { fault: index, offset_ms: run.now(), ...effect })),
      );
    }
  }

  /** In a search, ends the trial as soon as it is decided, provided that its faults have landed. */
  private watch(): Watch {
    const { run, cut, plan } = this;
    if (!run.spec.search) return {};
    const stage = run.evidence.at(run.place);
    const decide = trialDecision(run.spec, plan.quick);
    let landed = false;
    return {
      sampleMs: SLICE_MS,
      cut: cut.signal,
      onEvidence: (sample) => {
        const decided = decide(sample, during(stage.readings, "inject"));
        if (this.over) return;
        if (decided && landed) cut.abort();
        if (landed) return;
        const enough = [...this.on.values()].map(
          async ({ fault, armed }) => (await armed.hits()) >= (("proxy" in fault && fault.min_hits) || 1),
        );
        Promise.all(enough).then(
          (all) => {
            landed = all.every(Boolean);
          },
          () => {},
        );
      },
    };
  }
}
