import { Refusal } from "../../../app/core/errors.ts";
import { idleMs } from "../../../app/core/kinds/service/describe.ts";
import type { Traffic, TrialPlan } from "../../../app/core/kinds/service/events.ts";
import { describeFault } from "../../../app/core/kinds/service/faults.ts";
import { recoveryWatch } from "../../../app/core/kinds/service/recovery.ts";
import { faultsOf, judgeTrial, type Trial } from "../../../app/core/kinds/service/trial.ts";
import { judgeWindow } from "../../../app/core/kinds/service/window.ts";
import { Injection, SLICE_MS } from "./inject.ts";
import { Meter, type Watch } from "./meter.ts";
import type { Run } from "./run.ts";
import { Stack } from "./stack.ts";

/** One life of the services: a baseline, and then trials. */
export class Repetition {
  private readonly run: Run;
  private readonly stack: Stack;
  private readonly meter: Meter;

  private constructor(run: Run, stack: Stack) {
    this.run = run;
    this.stack = stack;
    this.meter = new Meter(run);
  }

  /** Starts fresh services, does `work` if their baseline holds, and stops them. Tells whether it held. */
  static async live(run: Run, work: (repetition: Repetition) => Promise<unknown>): Promise<boolean> {
    run.context.signal.throwIfAborted();
    run.place = { repetition: run.place.repetition + 1, trial: 0 };
    run.record("repetition.started", { of: run.spec.repeat });
    const stack = new Stack(run);
    let repetition: Repetition | undefined;
    try {
      await stack.start();
      repetition = new Repetition(run, stack);
      const held = await repetition.baseline();
      if (held) await work(repetition);
      return held;
    } catch (error) {
      // Services that cannot come back after a trial are part of its finding, and must not bury it under an error.
      const restart = (run.spec.search || run.spec.explore) && run.trials > 0 && !repetition;
      if (!restart || !(error instanceof Refusal)) throw error;
      run.record("service.down", { service: "The services", message: `could not be restarted. ${error.message}` });
      return false;
    } finally {
      await repetition?.meter.abort();
      await stack.stop();
    }
  }

  /** Injects, watches the recovery, and runs the checks unless this is a search. */
  async trial(plan: TrialPlan): Promise<Trial> {
    const { run, meter } = this;
    const { spec, evidence } = run;
    run.place = { repetition: run.place.repetition, trial: ++run.trials };
    run.record("trial.started", {
      ...plan,
      label: faultsOf(spec, plan)
        .map(([, fault]) => describeFault(fault))
        .join(", "),
    });
    await meter.start();
    meter.guard.enable();
    const { closed } = await new Injection(run, this.stack, meter, plan).perform();
    await this.recover(closed);
    if (!spec.search) await this.check();
    run.record("trial.finished", {});
    return judgeTrial(spec, evidence, evidence.at(run.place));
  }

  /** Runs the checks with the load off, so that they see data at rest. */
  async check(): Promise<void> {
    const { run } = this;
    if (run.spec.checks.length > 0) await this.meter.stop();
    for (const [check, { name, command, env, timeout }] of run.spec.checks.entries()) {
      const launch = { ...run.values.command(command, env), name: `check: ${name}`, timeoutMs: timeout };
      const child = run.context.spawn({ ...launch, signal: run.context.signal });
      const { code, timedOut } = await run.during(child.exited);
      run.record("check.finished", { check, name, exit_code: timedOut ? null : code, output: child.tail() });
    }
  }

  private async baseline(): Promise<boolean> {
    const { run, meter } = this;
    const { spec } = run;
    if (idleMs(spec) > 0) await this.count("idle", () => run.wait(idleMs(spec)));
    await meter.start();
    let evidence: Promise<unknown> = Promise.resolve();
    await this.count("baseline", async () => {
      evidence = meter.open("baseline", spec.windows.baseline);
      await run.wait(spec.windows.baseline);
      meter.settle();
    });
    await run.during(evidence);
    meter.checkCommand();
    meter.closed("baseline");
    return judgeWindow(spec, run.evidence.at(run.place), "baseline").status === "held";
  }

  private async count(window: Traffic["window"], work: () => Promise<unknown>): Promise<void> {
    const { run, stack } = this;
    const before = await stack.exchanges();
    const start = run.now();
    await work();
    const exchanges = (await stack.exchanges()).map((total, index) => total - (before[index] ?? 0));
    run.record("traffic.counted", { window, duration_ms: Math.max(1, run.now() - start), exchanges });
  }

  private async recover(injection: Promise<void>): Promise<void> {
    const { run, meter } = this;
    const half = run.spec.windows.recovery / 2;
    const cut = new AbortController();
    const recovered = recoveryWatch(run.spec);
    // Slices are finer than a second where they can be afforded, since they set the precision of the recovery time.
    const watch: Watch = run.spec.search
      ? { sampleMs: SLICE_MS, cut: cut.signal, onEvidence: (sample) => sample && recovered(sample) && cut.abort() }
      : { sampleMs: half <= 2000 ? 100 : half <= 10_000 ? 250 : 1000 };
    const windows: Promise<unknown>[] = [];
    for (const window of ["allowance", "recovery"] as const) {
      windows.push(meter.open(window, half, window === "allowance" || run.spec.search ? watch : {}));
      if (await run.wait(half, cut.signal)) break;
    }
    meter.settle();
    await run.during(Promise.all([injection, ...windows]));
    meter.closed("recovery", cut.signal.aborted);
  }
}
