// Freezes configuration and secrets, with what the command line puts over them.
import { conform } from "../../conform.ts";
import { isRecord, type Path, type Refusable } from "../../document.ts";
import { messageOf, Refusal } from "../../errors.ts";
import { EnvLookup, VaultLookup } from "./file.ts";
import type { Options } from "./options.ts";
import type { Reader } from "./read.ts";
import { isTyped } from "./spec.ts";
import { hideVaultCredentials, isStandIn, VAULT_CREDENTIALS, withStandIns } from "./stand-ins.ts";
import { convert, mapValues, type Values } from "./values.ts";

const badVar = (name: string, cause: string) =>
  new Refusal({ stage: "validation", type: "InvalidExperiment", message: `--var ${name}: ${cause}.` });

function typedVars(vars: Record<string, string>): Values {
  const entries = Object.entries(vars).map(([written, value]) => {
    const [, name = written, type] = /^(.*):([^:]*)$/.exec(written) ?? [];
    if (VAULT_CREDENTIALS.includes(name)) {
      throw badVar(name, "its value would be stored in the plan. Read it from the environment or a var file");
    }
    try {
      return [name, convert(type, value)];
    } catch (error) {
      throw badVar(written, messageOf(error));
    }
  });
  return Object.fromEntries(entries);
}

export function freezeVariables(
  document: Refusable,
  reader: Reader,
  file: { configuration?: Values | null; secrets?: Values | null },
  vars: Record<string, string>,
  options: Options,
) {
  /** The environment variables that hold secrets. */
  const names: string[] = [];

  function lookup(value: Values, path: Path, secret: boolean): Values {
    const read = conform(document, EnvLookup, value, path);
    if (secret || /^SHAKEDOWN_/i.test(read.key)) names.push(read.key);
    return read;
  }

  function setting(value: unknown, key: string): unknown {
    const path = ["configuration", key];
    if (isTyped(value, "env")) return lookup(value, path, VAULT_CREDENTIALS.includes(key));
    return isTyped(value, "probe") ? reader.probe({ name: key, ...value }, path) : value;
  }

  function secret(value: unknown, path: Path): unknown {
    // A secret takes no default.
    if (isTyped(value, "env")) return lookup({ type: "env", key: value.key }, path, true);
    if (isTyped(value, "vault")) return conform(document, VaultLookup, value, path);
    return isRecord(value) && !isStandIn(value) ? mapValues(value, (item, key) => secret(item, [...path, key])) : value;
  }

  const configuration = mapValues(hideVaultCredentials(file.configuration ?? {}, ""), setting);
  const given = Object.entries({ ...options.configuration, ...typedVars(vars) });
  const declared = given.filter(([key]) => Object.hasOwn(configuration, key));
  const overrides = mapValues(Object.fromEntries(declared), setting);
  const groups = withStandIns(file.secrets ?? {}, "", ["secrets"]) as Values;
  const replaced = (group: string) => (Object.hasOwn(options.secrets, group) ? options.secrets[group] : null);
  const secrets = mapValues(groups, (value, group) => secret(replaced(group) ?? value, ["secrets", group]));

  const settings = Object.entries({ ...configuration, ...overrides });
  const keys = Object.values(secrets).flatMap((group) => (isRecord(group) ? Object.keys(group) : []));
  // The order of groups matters only where two can hold the same key.
  const clash = new Set(keys).size < keys.length || Object.values(secrets).some((group) => isTyped(group, "vault"));
  return {
    configuration,
    secrets,
    overrides,
    names,
    order: {
      dynamic: settings.filter(([, value]) => isTyped(value, "probe")).map(([key]) => key),
      secrets: clash ? Object.keys(secrets) : Object.keys(secrets).sort(),
    },
    ignored: [
      ...given.map(([key]) => key).filter((key) => !Object.hasOwn(configuration, key)),
      ...Object.keys(options.secrets).filter((group) => !Object.hasOwn(groups, group)),
    ].sort(),
  };
}
