import type { Document, Path } from "../../document.ts";
import { mapValues } from "./references.ts";

const TEXT_MAPS: unknown[] = ["env", "vars", "headers", "contains", "lacks"];
const TEXT_KEYS: unknown[] = ["token", "body", "contains", "lacks"];

const inBody = (path: Path) => path[0] === "load" && path.slice(0, -1).includes("body");
const isText = (path: Path) => TEXT_MAPS.includes(path.at(-2)) || TEXT_KEYS.includes(path.at(-1));

/** The file's value. Where a study takes text, `007` and `1.10` stay as they were written. */
export function asWritten(document: Document): Record<string, unknown> {
  return mapValues(document.spelt(), (leaf, path) => {
    const parsed = path.reduce((value, key) => (value as Record<PropertyKey, unknown>)[key], document.value);
    if (!inBody(path)) return isText(path) ? leaf : parsed;
    if (typeof parsed === "number" && /^-?\d+$/.test(String(leaf)) && !Number.isSafeInteger(parsed)) {
      throw document.refuse(path, "this number is too long to be sent exactly. Quote it, or write the body as text.");
    }
    return parsed;
  }) as Record<string, unknown>;
}
