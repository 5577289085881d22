// Static configuration, then secrets, then dynamic configuration.
import { isRecord } from "../../../app/core/document.ts";
import { messageOf } from "../../../app/core/errors.ts";
import type { Activity } from "../../../app/core/kinds/experiment/file.ts";
import { isTyped } from "../../../app/core/kinds/experiment/spec.ts";
import { isStandIn, replaceStandIns, VAULT_CREDENTIALS } from "../../../app/core/kinds/experiment/stand-ins.ts";
import { convert, type Values } from "../../../app/core/kinds/experiment/values.ts";
import { invoke, rejection } from "./providers/invoke.ts";
import { invalid, type Scope } from "./scope.ts";

const unset = (what: string, key: unknown, advice = "") =>
  invalid("InvalidExperiment", `${what} reads the environment variable ${key}, which is not set. Set it${advice}.`);

export function reveal({ host }: Scope, value: unknown): unknown {
  return replaceStandIns(value, ({ $secret, number }) => {
    const text = host.secret($secret);
    if (text !== undefined) return number && Number.isFinite(Number(text)) ? Number(text) : text;
    throw invalid(
      "InvalidExperiment",
      `The secret at ${$secret} is no longer there. Restore it, or scope the study again.`,
    );
  });
}

const declared = ({ spec }: Scope): Values => ({ ...spec.experiment.configuration, ...spec.overrides });

export function readConfiguration(scope: Scope): void {
  const { spec, env, configuration, written } = scope;
  for (const [key, value] of Object.entries(declared(scope))) {
    if (isTyped(value, "probe")) continue;
    const fromEnv = isTyped(value, "env") ? env[String(value.key)] : undefined;
    if (!isTyped(value, "env")) configuration[key] = reveal(scope, value);
    else if (fromEnv === undefined && !("default" in value)) {
      throw unset(`The configuration "${key}"`, value.key, `, add a default, or pass --var ${key}=VALUE`);
    } else {
      try {
        configuration[key] = convert(value.env_var_type as string | undefined, fromEnv ?? reveal(scope, value.default));
      } catch (error) {
        throw invalid("InvalidExperiment", `The configuration "${key}" reads ${value.key}, and ${messageOf(error)}.`);
      }
    }
    if (VAULT_CREDENTIALS.includes(key)) scope.host.conceal(String(configuration[key]));
    else if (fromEnv === undefined && !Object.hasOwn(spec.overrides, key))
      written[key] = structuredClone(configuration[key]);
  }
}

/** Without a `signal`, Vault is left alone: `validate` contacts nothing. */
export async function readSecrets(scope: Scope, signal?: AbortSignal): Promise<void> {
  const { spec, host, env } = scope;
  let vault: ((lookup: Values) => Promise<unknown>) | undefined;
  const concealed = (value: unknown) => {
    JSON.stringify(value, (_, item) => {
      if (typeof item === "string" || typeof item === "number") host.conceal(String(item));
      return item;
    });
    return value;
  };

  async function read(value: unknown, name: string): Promise<unknown> {
    if (isTyped(value, "env")) {
      if (env[String(value.key)] === undefined) throw unset(`The secret "${name}"`, value.key);
      return concealed(env[String(value.key)]);
    }
    if (isTyped(value, "vault")) {
      if (!signal) return null;
      vault ??= await (await import("./vault.ts")).openVault(scope, signal);
      return concealed(await vault(value));
    }
    if (!isRecord(value) || isStandIn(value)) return reveal(scope, value);
    const entries: [string, unknown][] = [];
    for (const [key, item] of Object.entries(value)) entries.push([key, await read(item, `${name}.${key}`)]);
    return Object.fromEntries(entries);
  }

  const groups = spec.experiment.secrets ?? {};
  for (const group of new Set([...spec.order.secrets, ...Object.keys(groups)])) {
    scope.secrets[group] = await read(groups[group], group);
  }
}

export async function readDynamic(scope: Scope, signal: AbortSignal): Promise<void> {
  const settings = declared(scope);
  for (const key of scope.spec.order.dynamic) {
    if (!isTyped(settings[key], "probe")) continue;
    const { name, provider } = settings[key] as Activity;
    try {
      const offered = provider.type === "python" ? { ...provider, secrets: Object.keys(scope.secrets) } : provider;
      const { output } = await invoke(scope, { name, provider: offered }, { signal, exact: true });
      const failure = provider.type === "process" && rejection(provider, output);
      if (failure) throw new Error(failure);
      const { stdout, body } = isRecord(output) ? output : {};
      scope.configuration[key] = { python: output, http: body, process: String(stdout).trim() }[provider.type];
    } catch (error) {
      signal.throwIfAborted();
      const message = `The configuration "${key}" has no value, so its placeholder stays as written: ${messageOf(error)}`;
      scope.host.emit("run.warning", { code: "configuration-unresolved", message });
    }
  }
}
