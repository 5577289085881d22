// The part of validation that depends on the machine.
import { messageOf } from "../../../app/core/errors.ts";
import type { Activity, Provider } from "../../../app/core/kinds/experiment/file.ts";
import { isNative, nativeName, safeguardsOf } from "../../../app/core/kinds/experiment/native.ts";
import { activitiesOf, controlsOf, isTyped, probesOf, providersOf } from "../../../app/core/kinds/experiment/spec.ts";
import { findProgram } from "./providers/process.ts";
import { PythonError } from "./python/client.ts";
import { invalid, type Scope } from "./scope.ts";

async function problemWith(scope: Scope, provider: Provider, isTolerance: boolean, signal: AbortSignal) {
  if (provider.type === "process" && !findProgram(scope, provider.path)) {
    return `the program "${provider.path}" cannot be found, or is not executable. Install it, or correct the path.`;
  }
  if (provider.type !== "python" || nativeName(provider)) return null;
  const { module, func, secrets } = provider;
  const names = [...Object.keys(provider.arguments ?? {}), ...(isTolerance ? ["value"] : [])];
  try {
    await scope.python.call({ op: "check", module, func, names, secrets: Boolean(secrets) }, { signal });
    return null;
  } catch (error) {
    if (error instanceof PythonError) return error.message;
    throw error;
  }
}

export async function checkActivities(scope: Scope, signal: AbortSignal): Promise<void> {
  const { experiment } = scope.spec;
  const guards = controlsOf(scope.spec).flatMap(safeguardsOf);
  const judged = new Set<unknown>([...probesOf(experiment), ...guards]);
  const seen = new Set<string>();
  for (const activity of [...activitiesOf(experiment), ...guards] as Activity[]) {
    const providers =
      judged.has(activity) && isTyped(activity.tolerance, "probe") ? providersOf(activity) : [activity.provider];
    for (const [at, provider] of providers.entries()) {
      const key = provider.type === "process" ? provider.path : JSON.stringify([at, provider]);
      const problem = !seen.has(key) && (await problemWith(scope, provider, at > 0, signal));
      if (problem) throw invalid("InvalidActivity", `In the activity "${activity.name}", ${problem}`);
      seen.add(key);
    }
  }
}

/** The parameters of each function that a control's module offers, by module. */
export type Hooks = Map<string, Record<string, string[]>>;

/** A control that cannot load would leave the run unguarded, so this is never skipped. */
export async function loadControls(scope: Scope, signal: AbortSignal): Promise<Hooks> {
  const hooks: Hooks = new Map();
  for (const control of controlsOf(scope.spec).filter((each) => !isNative(each))) {
    try {
      const { value } = await scope.python.call({ op: "load", control }, { signal });
      hooks.set(control.provider.module, value as Record<string, string[]>);
    } catch (error) {
      if (!(error instanceof PythonError)) throw error;
      throw invalid("InvalidControl", `In the control "${control.name}", ${messageOf(error)}`);
    }
  }
  return hooks;
}
