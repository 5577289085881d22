import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { isRecord, parseDocument } from "../../../app/core/document.ts";
import { Refusal } from "../../../app/core/errors.ts";
import { contentOf } from "../../../app/core/kinds/experiment/exact.ts";
import type { Values } from "../../../app/core/kinds/experiment/values.ts";
import { readText } from "../../read-text.ts";
import type { Flags } from "../engine.ts";

export const badFile = (path: string, message: string) =>
  new Refusal({ stage: "load", type: "InvalidSource", message: `${path}: ${message}` });

/** A var, control or settings file. An empty one is an empty map. */
export async function readMap(path: string): Promise<Values> {
  const text = await readText(path);
  try {
    const value = contentOf(parseDocument(text, { version: "1.1", uniqueKeys: false }));
    if (isRecord(value)) return value;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (error.failure.type === "empty-file") return {};
    throw badFile(`${path}:${error.failure.line ?? 1}`, error.message);
  }
  throw badFile(path, "expected a map of keys and values.");
}

/** Null when none is named and the usual one does not exist. */
export function settingsPath(flags: Flags): string | null {
  if (typeof flags.settings === "string") return resolve(flags.settings);
  const usual = join(homedir(), ".chaostoolkit", "settings.yaml");
  return existsSync(usual) ? usual : null;
}

export async function readSettings(flags: Flags): Promise<Values> {
  const path = settingsPath(flags);
  return path ? readMap(path) : {};
}

/** The credentials for fetching a file by URL. */
export async function sourceHeaders(url: string, flags: Flags): Promise<Record<string, string>> {
  const token = process.env.CHAOSTOOLKIT_LOADER_AUTH_BEARER_TOKEN;
  if (token) return { authorization: `Bearer ${token}` };
  const { auths } = await readSettings(flags);
  const auth = isRecord(auths) && auths[new URL(url).host];
  return isRecord(auth) ? { authorization: `${auth.type} ${auth.value}` } : {};
}

/** As upstream reads one: quotes are part of the value. */
export async function readDotenv(path: string): Promise<Record<string, string>> {
  const lines = (await readText(path)).split(/\r\n?|\n/).map((line) => line.trim());
  const pairs = lines.flatMap((line, index) => {
    if (!line || line.startsWith("#")) return [];
    const [, name, value] = /^(?:export\s+)?([^=\s]+)\s*=\s*(.*)$/.exec(line) ?? [];
    if (name) return [[name, value]];
    throw badFile(
      `${path}:${index + 1}`,
      "expected NAME=value. A var file in JSON or YAML must end in .json, .yaml or .yml.",
    );
  });
  return Object.fromEntries(pairs);
}
