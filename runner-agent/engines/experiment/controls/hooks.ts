// Python controls: which apply where, and the calling of their hooks.
import { isRecord } from "../../../../app/core/document.ts";
import { messageOf } from "../../../../app/core/errors.ts";
import type { Control } from "../../../../app/core/kinds/experiment/file.ts";
import { substituteArguments } from "../../../../app/core/kinds/experiment/substitute.ts";
import { isExact, plainNumbers, type Values } from "../../../../app/core/kinds/experiment/values.ts";
import { GRACE_MS } from "../../../process/terminate.ts";
import { type CallOptions, PythonError } from "../python/client.ts";
import type { Run } from "../run.ts";
import { reveal } from "../variables.ts";

/** At an inner level: the global controls, the automatic ones that it does not redeclare, then its own. */
export function applying({ spec }: Run, own: Control[] = []): Control[] {
  const inherited = (spec.experiment.controls ?? []).filter(
    ({ name, automatic }) => automatic !== false && !own.some((control) => control.name === name),
  );
  return [...spec.global_controls, ...inherited, ...own];
}

export const argumentsOf = (run: Run, { provider }: Control) =>
  reveal(run, substituteArguments(provider.arguments ?? {}, run)) as Values;

/** Changes `target` in place, so that a list that is being played sees what a hook did to it. */
function adopt(target: unknown, source: unknown): unknown {
  // What a hook left alone comes back as plain JSON.
  if (isExact(target)) return plainNumbers(target) === source ? target : source;
  const alike = Array.isArray(target) ? Array.isArray(source) : isRecord(target) && isRecord(source);
  if (!alike) return source;
  const [into, from] = [target as Values, source as Values];
  for (const key of Object.keys(into)) if (!Object.hasOwn(from, key)) delete into[key];
  for (const key of Object.keys(from)) if (key !== "__proto__") into[key] = adopt(into[key], from[key]);
  if (Array.isArray(target)) target.length = (source as unknown[]).length;
  return target;
}

function warn(run: Run, what: string, error: unknown): void {
  run.host.emit("run.warning", { code: "control-failed", message: `${what} failed: ${messageOf(error)}` });
}

/** What comes after an interruption still runs, but cannot hold up the rollbacks for ever. */
export const patiently = ({ signal }: Pick<Run, "signal">, background = false): CallOptions => ({
  signal,
  patienceMs: GRACE_MS,
  background,
});

/** Calls one function of a control, if it has it. `given` holds `context` and `state`, which it may change. */
export async function callHook(
  run: Run,
  control: Control,
  func: string,
  given: Values,
  options: CallOptions,
): Promise<void> {
  const { module, arguments: written } = control.provider;
  const parameters = run.hooks.get(module)?.[func];
  if (!parameters) return;
  const { spec, configuration, secrets, settings } = run;
  const available = {
    experiment: spec.experiment,
    extensions: spec.experiment.extensions ?? null,
    configuration,
    secrets,
    settings,
    state: null,
  };
  const named = Object.entries({ ...available, ...given }).filter(
    ([name]) => name === "context" || parameters.includes(name),
  );
  const offered = func === "cleanup_control" ? {} : Object.fromEntries(named);
  const args =
    { cleanup_control: {}, configure_control: reveal(run, written ?? {}) }[func] ?? argumentsOf(run, control);
  try {
    const { changed = {}, value } = await run.python.call({ op: "hook", module, func, args, offered }, options);
    for (const [name, now] of Object.entries(changed)) adopt(offered[name], now);
    run.hasHandlers = Number(value) > 0;
  } catch (error) {
    if (error instanceof PythonError && error.interrupts)
      run.interrupt({ kind: "control", name: control.name, reason: error.reason });
    else if (options.patienceMs || !options.signal?.aborted)
      warn(run, `${func} of the control "${control.name}"`, error);
  }
}

export type Level = "loading_experiment" | "experiment" | "hypothesis" | "method" | "rollback" | "activity";

export async function callHooks(
  run: Run,
  controls: Control[],
  when: "before" | "after",
  level: Level,
  given: Values,
  options: CallOptions,
) {
  for (const control of controls) {
    if ((control.scope ?? when) === when) await callHook(run, control, `${when}_${level}_control`, given, options);
  }
}

export interface Span {
  level: Level;
  controls: Control[];
  context: unknown;
  /** The result so far, for the after hooks. */
  state(): unknown;
  /** Absent in the rollbacks. */
  signal?: AbortSignal;
  background?: boolean;
}

/** Runs `body` between a level's hooks. The after hooks run however it ends. */
export async function around<Value>(run: Run, span: Span, body: () => Promise<Value>): Promise<Value> {
  const { level, controls, context, signal, background } = span;
  signal?.throwIfAborted();
  if (run.hooks.size === 0) return body();
  try {
    await callHooks(
      run,
      controls,
      "before",
      level,
      { context },
      signal ? { signal, background } : patiently(run, background),
    );
    signal?.throwIfAborted();
    return await body();
  } finally {
    await callHooks(run, controls, "after", level, { context, state: span.state() }, patiently(run, background));
  }
}

/** Tells the handlers that controls have put in the event registry. */
export async function announce(run: Run, name: string, args: () => unknown[]): Promise<void> {
  if (!run.hasHandlers) return;
  await run.python
    .call({ op: "announce", name, args: args() }, patiently(run, true))
    .catch((error) => warn(run, `The handler of ${name}`, error));
}
