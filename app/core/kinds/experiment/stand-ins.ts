// A secret that is written in a file stays there. The plan holds a stand-in that says where to read it.
import { isRecord, type Path } from "../../document.ts";
import { fileSecret } from "../../secrets.ts";
import { isTyped } from "./spec.ts";
import { mapValues, type Values } from "./values.ts";

export interface StandIn {
  $secret: string;
  /** It is a number, and is read back as one. */
  number?: true;
}

export const isStandIn = (value: unknown): value is StandIn => isRecord(value) && typeof value.$secret === "string";

export function standIn(file: string, path: Path, value: unknown = ""): StandIn {
  return { $secret: fileSecret(file, path), ...(typeof value === "number" && { number: true }) };
}

/** Replaces each text and number for which `isSecret` holds. A lookup holds no secret but its default. */
export function withStandIns(value: unknown, file: string, path: Path, isSecret = (_: Path) => true): unknown {
  if (isStandIn(value) || isTyped(value, "vault")) return value;
  if (isTyped(value, "env"))
    return mapValues(value, (item, key) =>
      key === "default" ? withStandIns(item, file, [...path, key], isSecret) : item,
    );
  if (Array.isArray(value)) return value.map((item, at) => withStandIns(item, file, [...path, at], isSecret));
  if (isRecord(value)) return mapValues(value, (item, key) => withStandIns(item, file, [...path, key], isSecret));
  const worthHiding = typeof value === "number" || (typeof value === "string" && value !== "");
  return worthHiding && isSecret(path) ? standIn(file, path, value) : value;
}

export const VAULT_CREDENTIALS = ["vault_token", "vault_role_secret"];

/** Configuration is public, but for what opens Vault. */
export const hideVaultCredentials = (configuration: Values, file: string): Values =>
  mapValues(configuration, (value, key) =>
    VAULT_CREDENTIALS.includes(key) ? withStandIns(value, file, ["configuration", key]) : value,
  );

export function replaceStandIns(value: unknown, replace: (standIn: StandIn) => unknown): unknown {
  if (isStandIn(value)) return replace(value);
  if (Array.isArray(value)) return value.map((item) => replaceStandIns(item, replace));
  return isRecord(value) ? mapValues(value, (item) => replaceStandIns(item, replace)) : value;
}

export const masked = <Value>(value: Value): Value => replaceStandIns(value, () => "***") as Value;
