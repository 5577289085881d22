import { isRecord, type Path } from "../../document.ts";
import { FILE_SECRET } from "../../plan.ts";

/** Ours, where any other `$` is the shell's. The last form stands for a secret that was written in the file. */
export const REFERENCE = /\$\{\s*((?:services|proxies|vars|env)\.[^{}\s]*|file:#[^{}]*)\s*\}/g;

export type Reference =
  | { scope: "services" | "proxies"; name: string; field: string }
  | { scope: "vars" | "env"; name: string }
  /** The secret `name` is a whole value of the file, and `part` numbers the secrets within it. */
  | { scope: "file"; name: string; part: number };

export function parseReference(inner: string): Reference {
  if (inner.startsWith(FILE_SECRET)) {
    const [, name = inner, part = "0"] = /^(.*?)(?: (\d+))?$/s.exec(inner) ?? [];
    return { scope: "file", name, part: Number(part) };
  }
  const [scope, ...rest] = inner.split(".");
  if (scope === "vars" || scope === "env") return { scope, name: rest.join(".") };
  return { scope: scope as "services" | "proxies", name: rest[0] ?? "", field: rest.slice(1).join(".") };
}

export const referencesIn = (text: string): Reference[] =>
  [...text.matchAll(REFERENCE)].map((match) => parseReference(match[1] ?? ""));

/** Replaces each reference. Returning undefined keeps it. */
export const replaceReferences = (text: string, value: (reference: Reference) => string | undefined): string =>
  text.replace(REFERENCE, (_, inner: string) => value(parseReference(inner)) ?? `\${${inner}}`);

/** A copy of plain JSON with every string and number passed through `change`. */
export function mapValues(
  value: unknown,
  change: (leaf: string | number, path: Path) => unknown,
  path: Path = [],
): unknown {
  if (typeof value === "string" || typeof value === "number") return change(value, path);
  if (Array.isArray(value)) return value.map((item, index) => mapValues(item, change, [...path, index]));
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapValues(item, change, [...path, key])]));
}

/** Is this the place of a shell command? */
export function isCommand(path: Path): boolean {
  if (path[0] === "setup") return true;
  const data =
    path[0] === "vars" || path.slice(0, -1).some((key) => key === "env" || key === "body" || key === "headers");
  return !data && ["command", "run", "undo"].includes(String(path.at(-1)));
}
