import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { isRecord, type ParseOptions, parseDocument } from "../../app/core/document.ts";
import { FILE_SECRET, type Plan } from "../../app/core/plan.ts";
import { MASK, type Redactor } from "../process/redactor.ts";

const SECRET_NAME = /(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASS|CREDENTIALS?)$|PASSWORD|SECRET_/i;
const URL_WITH_PASSWORD = /:\/\/[^/:@\s]*:[^@\s]+@/;

/** Children inherit more than the plan names, and may print it. A path or a short word is no secret. */
export function looksSecret(name: string, value: string): boolean {
  return URL_WITH_PASSWORD.test(value) || (SECRET_NAME.test(name) && value.length >= 8 && !value.startsWith("/"));
}

/** The values of a plan's secrets. `path` is the study file, for a local plan. */
export function resolveSecrets(
  names: string[],
  env: Record<string, string>,
  path: string | null,
  text?: string,
  version?: ParseOptions["version"],
): Map<string, string> {
  const files = new Map<string, unknown>();
  const inFile = (name: string) => {
    const [, file = "", pointer = ""] = /^file:(.*?)#((?:\/.*)?)$/s.exec(name) ?? [];
    if (path === null) return undefined;
    const where = file ? resolve(dirname(path), file) : path;
    if (!files.has(where)) files.set(where, readDocument(where, file ? undefined : text, version));
    const value = pointer.split("/").slice(1).reduce(step, files.get(where));
    return value === undefined || typeof value === "string" ? value : JSON.stringify(value);
  };
  return new Map(
    names.flatMap((name) => {
      const value = name.startsWith(FILE_SECRET) ? inFile(name) : env[name];
      return typeof value === "string" ? [[name, value]] : [];
    }),
  );
}

/** A file that has gone leaves its secrets unset, and the engine says which. */
function readDocument(path: string, text: string | undefined, version: ParseOptions["version"]): unknown {
  try {
    const document = parseDocument(text ?? readFileSync(path, "utf8"), { version, uniqueKeys: false });
    // The password 0123 is not the number 123, unless the file is to be read as Python's tools read it.
    return version === "1.1" ? document.value : document.spelt();
  } catch {
    return undefined;
  }
}

function step(value: unknown, token: string): unknown {
  const key = token.replaceAll("~1", "/").replaceAll("~0", "~");
  if (Array.isArray(value)) return value[Number(key)];
  if (isRecord(value) && Object.hasOwn(value, key)) return value[key];
  // One item may stand for a list of one.
  return key === "0" ? value : undefined;
}

/**
 * Redacts an event's data, and leaves it plain JSON. A string that is exactly one of the plan's is public already and
 * is kept: with the password "postgres", the judge must still recognise the proxy of that name.
 */
export function dataRedactor(redactor: Redactor, plan: Plan | null): (data: unknown) => unknown {
  const words = new Set<unknown>();
  JSON.stringify(plan, (key, value) => words.add(key).add(value) && value);
  const text = (value: string) => (words.has(value) ? value : redactor.redact(value));
  const walk = (value: unknown): unknown => {
    // Canonical JSON has no place for half of a surrogate pair.
    if (typeof value === "string") return text(value).replace(/\p{Surrogate}/gu, "\uFFFD");
    if (typeof value === "number") return value >= 1e6 && text(String(value)) === MASK ? MASK : value;
    if (Array.isArray(value)) return value.map(walk);
    if (!isRecord(value)) return value;
    // Short lower-case keys are the events' own field names.
    const entries = Object.entries(value).map(([key, item]) => [
      /^[a-z_]{0,16}$/.test(key) ? key : walk(key),
      walk(item),
    ]);
    return Object.fromEntries(entries);
  };
  return (data) => walk(JSON.parse(JSON.stringify(data ?? null)));
}
