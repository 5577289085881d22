import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type * as z from "zod";
import { conform } from "../../../../app/core/conform.ts";
import { formatPath } from "../../../../app/core/document.ts";
import { messageOf, Refusal } from "../../../../app/core/errors.ts";
import { NATIVE_ARGUMENTS, type NativeName } from "../../../../app/core/kinds/experiment/native.ts";
import { plainNumbers } from "../../../../app/core/kinds/experiment/values.ts";
import { ActivityFailed, invalid, type Scope, wait } from "../scope.ts";

/** Arguments are checked again once their placeholders are filled in. */
export function readArguments<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const refuse = (path: readonly PropertyKey[], message: string) =>
    invalid("InvalidActivity", `${formatPath(["arguments", ...path])}: ${message}`);
  return conform({ value: plainNumbers(value ?? {}), refuse }, schema);
}

function network({ network }: Scope) {
  if (!network) throw new ActivityFailed("no proxy is running. Declare one in a control whose module is fault_control");
  return network;
}

type Functions = {
  [Name in NativeName]: (
    scope: Scope,
    args: z.output<(typeof NATIVE_ARGUMENTS)[Name]>,
    signal?: AbortSignal,
  ) => unknown;
};

const FUNCTIONS: Functions = {
  async "os.path.exists"({ host, cwd }, { path }) {
    if (host.local) return path !== "" && existsSync(resolve(cwd, path));
    // On a runner it must see what the other activities see, which is their sandbox.
    return (await host.spawn({ name: "os.path.exists", run: ["test", "-e", path], cwd }).exited).code === 0;
  },
  "chaosaddons.utils.idle.idle_for": (_, { duration }, signal) => wait(duration, signal),
  "fault_control.set_faults": (scope, { faults }) => network(scope).set(faults),
  "fault_control.clear_faults": (scope, { proxies }) => scope.network?.clear(proxies ?? undefined),
  "fault_control.fault_status": (scope) => network(scope).status(),
  "fault_control.ensure_traffic_impacted": (scope, { minimum }) => network(scope).ensureImpacted(minimum),
};

export async function runNative(scope: Scope, name: NativeName, args: unknown, signal?: AbortSignal): Promise<unknown> {
  try {
    return await FUNCTIONS[name](scope, readArguments(NATIVE_ARGUMENTS[name], args) as never, signal);
  } catch (error) {
    throw error instanceof Refusal ? new ActivityFailed(messageOf(error)) : error;
  }
}
