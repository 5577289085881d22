// The controls' part in a whole run: started in written order, and ended after the rollbacks.
import { messageOf } from "../../../../app/core/errors.ts";
import type { Control } from "../../../../app/core/kinds/experiment/file.ts";
import { FAULT_CONTROL, LOAD_CONTROL, SAFEGUARDS } from "../../../../app/core/kinds/experiment/native.ts";
import { controlsOf } from "../../../../app/core/kinds/experiment/spec.ts";
import { equal } from "../../../../app/core/kinds/experiment/values.ts";
import { storable } from "../attempt.ts";
import { emit, journalOf, type Run } from "../run.ts";
import { announce, callHook, callHooks, patiently } from "./hooks.ts";

/** Starts a native control. It hands `onClose` whatever must be ended, as soon as that exists. */
export type Starter = (
  run: Run,
  control: Control,
  onClose: (close: () => Promise<void>) => void,
  seed: number,
) => Promise<void>;

const NATIVE: Record<string, [name: string, load: () => Promise<{ start: Starter }>]> = {
  [SAFEGUARDS]: ["safeguards", () => import("./safeguards.ts")],
  [FAULT_CONTROL]: ["fault", () => import("./fault.ts")],
  [LOAD_CONTROL]: ["load", () => import("./load.ts")],
};

export function lifecycle(run: Run, seed: number) {
  const { spec, signal } = run;
  const context = spec.experiment;
  const outermost = [...spec.global_controls, ...(context.controls ?? [])];
  const configured = new Map<string, Control>();
  const closers: (() => Promise<void>)[] = [];

  async function startNative(control: Control): Promise<void> {
    const [name, load] = Object.hasOwn(NATIVE, control.provider.module) ? (NATIVE[control.provider.module] ?? []) : [];
    try {
      await (await load?.())?.start(run, control, (close) => closers.unshift(close), seed);
    } catch (error) {
      run.interrupt({ kind: "control", name: name ?? control.name, reason: messageOf(error) });
    }
  }

  async function open(): Promise<void> {
    const all = controlsOf(spec);
    for (const control of all) {
      if (configured.has(control.name) || signal.aborted) continue;
      configured.set(control.name, control);
      await callHook(run, control, "configure_control", {}, { signal });
    }
    const schedule = { continuous_hypothesis_frequency: spec.frequency, fail_fast: spec.fail_fast };
    await announce(run, "running", () => [
      context,
      journalOf(run),
      run.configuration,
      run.secrets,
      schedule,
      run.settings,
    ]);
    // A safeguard that is declared on one activity still guards the whole run.
    for (const control of new Map(all.map((each) => [JSON.stringify(each), each])).values()) {
      signal.throwIfAborted();
      await startNative(control);
      if (outermost.some((each) => equal(each, control)))
        await callHooks(run, [control], "before", "experiment", { context }, { signal });
    }
  }

  async function close(): Promise<void> {
    for (const end of closers) {
      await end().catch((error) => run.host.emit("run.warning", { code: "control-failed", message: messageOf(error) }));
    }
    emit(run, "experiment.finished", null);
    if (run.hooks.size === 0) return;
    const state = structuredClone(journalOf(run));
    const known = Object.keys(state);
    await callHooks(run, outermost, "after", "experiment", { context, state }, patiently(run));
    const added = Object.entries(state).filter(([key]) => !known.includes(key));
    for (const [key, value] of added) emit(run, "journal.extended", { [key]: storable(run, { output: value }).output });
    for (const control of configured.values()) await callHook(run, control, "cleanup_control", {}, patiently(run));
    await announce(run, "finish", () => [journalOf(run)]);
  }

  return { open, close };
}
