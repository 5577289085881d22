import { isRecord } from "../../../../app/core/document.ts";
import type { Provider } from "../../../../app/core/kinds/experiment/file.ts";
import { nativeName } from "../../../../app/core/kinds/experiment/native.ts";
import { substituteArguments } from "../../../../app/core/kinds/experiment/substitute.ts";
import type { Values } from "../../../../app/core/kinds/experiment/values.ts";
import { PythonError } from "../python/client.ts";
import { ActivityFailed, type Scope } from "../scope.ts";
import { runNative } from "./native.ts";
import { runProcess } from "./process.ts";

export interface Invocation {
  /** Absent for a rollback, which nothing may cut short. */
  signal?: AbortSignal;
  /** It runs beside the main line of the experiment. */
  background?: boolean;
  undo?: boolean;
  /** The `value` that a probe tolerance is given. It is data, and is never substituted into. */
  extra?: Values;
  /** The output will be substituted, so a Python `2.0` must stay one. */
  exact?: boolean;
}

export interface Result {
  output: unknown;
  /** What a tolerance compares, where JSON cannot show it: a Python `Decimal`, or bytes. */
  judged?: unknown;
}

/** Throws `ActivityFailed` for a foreseen failure. */
export async function invoke(
  scope: Scope,
  { name, provider }: { name: string; provider: Provider },
  how: Invocation,
): Promise<Result> {
  if (provider.type === "process") return { output: await runProcess(scope, name, provider, how) };
  if (provider.type === "http") return { output: await (await import("./http.ts")).runHttp(scope, provider, how) };
  const args = { ...(substituteArguments(provider.arguments, scope) as Values), ...how.extra };
  const native = nativeName(provider);
  if (native) return { output: (await runNative(scope, native, args, how.signal)) ?? null };

  const groups = provider.secrets && [provider.secrets].flat().map((group) => scope.secrets[group]);
  const offered = {
    configuration: scope.configuration,
    secrets: groups && Object.assign({}, ...groups.filter(isRecord)),
  };
  try {
    const { value, judged } = await scope.python.call(
      { op: "run", module: provider.module, func: provider.func, args, offered, exact: how.exact },
      how,
    );
    return { output: value, judged };
  } catch (error) {
    if (!(error instanceof PythonError)) throw error;
    if (error.interrupts) scope.interrupt({ kind: "control", name, reason: error.reason });
    throw new ActivityFailed(error.message, error.trace);
  }
}

/** Why a result that upstream calls a success is none: a non-zero exit, or an HTTP error. */
export function rejection(provider: Provider, output: unknown): string | undefined {
  const { status, stderr } = isRecord(output) ? output : {};
  if (typeof status !== "number") return undefined;
  if (provider.type === "http") return status >= 400 ? `it answered with status ${status}` : undefined;
  if (provider.type !== "process" || status === 0) return undefined;
  const last = String(stderr).trimEnd().split("\n").at(-1) ?? "";
  // A line that had to be cut could end in half a secret, which nothing would recognise.
  const said = last && last.length <= 300 ? `: ${last}` : "";
  return `${status < 0 ? `it was ended by signal ${-status}` : `it exited with ${status}`}${said}`;
}
