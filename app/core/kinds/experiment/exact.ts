// `1.0` must reach a command, a URL or Python as `1.0`. Only values that are passed on stay exact: the format's own
// numbers, such as timeouts and bounds, are plain.
import { type Document, isRecord } from "../../document.ts";
import { isExact, mapValues, plainNumbers, type Values } from "./values.ts";

const NATIVE_MODULE = /^(chaosaddons\.|fault_control$|load_control$)/;

function inSetting(value: unknown, name: string): unknown {
  if (name.startsWith("vault_")) return plainNumbers(value);
  return isRecord(value) && value.type === "probe" ? inFormat(value) : value;
}

function inProvider(provider: Values): Values {
  const native = NATIVE_MODULE.test(String(provider.module));
  const passesOn = (key: string) => (key === "arguments" || key === "headers") && !native;
  return mapValues(provider, (item, key) => (passesOn(key) && !isExact(item) ? item : inFormat(item)));
}

function inFormat(value: unknown, key?: string): unknown {
  if (Array.isArray(value)) return value.map((item) => inFormat(item));
  if (isExact(value) || !isRecord(value)) return plainNumbers(value);
  return key === "provider" ? inProvider(value) : mapValues(value, inFormat);
}

/** The content of an experiment, or of a var, control or settings file. */
export function contentOf(document: Document): unknown {
  const exact = document.exact();
  if (exact === document.value || !isRecord(exact)) return document.value;
  return mapValues(exact, (part, key) =>
    key === "configuration" && isRecord(part) ? mapValues(part, inSetting) : inFormat(part),
  );
}
