import { Validator } from "@cfworker/json-schema";
import { suggest } from "../../conform.ts";
import { isRecord } from "../../document.ts";
import { canonical } from "../../hash.ts";
import { parseDuration } from "../../units.ts";
import type { Discovery } from "./discovery.ts";
import { isoDuration } from "./duration.ts";
import { among, same } from "./resource-id.ts";

type Declared = NonNullable<Discovery["scenario"]["parameter_spec"]>;

export const isDuration = (name: string): boolean =>
  among(name, ["duration", "faultDuration", "injectionDuration", "runDuration", "actionDuration"]);

/** A scenario parameter as Azure takes it: always text. */
export const asText = (value: unknown): string => (typeof value === "string" ? value : canonical(value));

function asIso(text: string): string {
  const ms = isoDuration(text) ?? parseDuration(text);
  if (ms === null) return text;
  return ms % 6e4 === 0 ? `PT${ms / 6e4}M` : `PT${ms / 1e3}S`;
}

/** Spells each parameter one way: under its declared name, a duration in ISO 8601, and one item as a list of one. */
export function scenarioParameters(
  written: Record<string, unknown>,
  declared: Declared | null,
): Record<string, string> {
  const entries = Object.entries(written).map(([key, value]) => {
    const known = declared?.find(({ name }) => same(name, key));
    const single = same(known?.type, "array") && !asText(value).trimStart().startsWith("[");
    return [known?.name ?? key, isDuration(key) ? asIso(asText(value)) : asText(single ? [value] : value)];
  });
  return Object.fromEntries(entries);
}

function fits(type: string, text: string): boolean {
  if (!among(type, ["number", "boolean", "array", "object"])) return true;
  try {
    const value: unknown = JSON.parse(text);
    return value !== null && same(type, Array.isArray(value) ? "array" : typeof value);
  } catch {
    return false;
  }
}

export function scenarioProblems(given: Record<string, string>, declared: Declared | null): string[] {
  const missing = (declared ?? []).filter(
    (each) => each.required && each.default === null && !Object.hasOwn(given, each.name),
  );
  const wrong = Object.entries(given).flatMap(([key, text]) => {
    const known = declared?.find(({ name }) => name === key);
    if (declared && !known)
      return `The scenario has no parameter "${key}".${suggest(
        key,
        declared.map(({ name }) => name),
      )}`;
    if (known?.type && !fits(known.type, text)) return `"${key}" must be of type ${known.type}, not ${text}.`;
    const unitless = isDuration(key) && isoDuration(text) === null && !same(known?.type, "number");
    return unitless ? `"${key}" must be a duration, such as PT5M or 5m, not ${text}.` : [];
  });
  return [...wrong, ...missing.map(({ name }) => `The scenario needs "${name}".`)];
}

/** Null when the schema cannot be used. `supplied` names what the scenario sets by itself. */
export function actionProblems(
  given: Record<string, unknown>,
  schema: Record<string, unknown>,
  supplied: string[],
): string[] | null {
  const known = isRecord(schema.properties) ? Object.keys(schema.properties) : null;
  const unknown = Object.keys(given).filter((key) => known && !known.includes(key));
  if (unknown.length > 0)
    return unknown.map((key) => `The action has no parameter "${key}".${suggest(key, known ?? [])}`);
  const required = (Array.isArray(schema.required) ? schema.required : []).filter(
    (key) => !among(String(key), supplied),
  );
  try {
    const { errors } = new Validator({ ...structuredClone(schema), required }, "4", false).validate(given);
    return errors
      .filter(({ keyword }) => keyword !== "properties" && keyword !== "items")
      .map(({ instanceLocation, error }) => `${instanceLocation.slice(2) || "action_parameters"}: ${error}`);
  } catch {
    return null;
  }
}
