import { sha256 } from "../../app/core/hash.ts";
import { looksSecret } from "./secrets.ts";

/** An environment as a ledger keeps it: a secret is there only as its hash. */
export type StoredEnvironment = Record<string, string | { hash: string }>;

export function storeEnvironment(env: Record<string, string>, secrets: string[]): StoredEnvironment {
  const stored = Object.entries(env).map(([name, value]) => [
    name,
    secrets.includes(name) || looksSecret(name, value) ? { hash: sha256(value) } : value,
  ]);
  return Object.fromEntries(stored);
}

/** Takes each secret from this process, if it has the same one: another `DATABASE_URL` would aim an undo at another database. */
export function restoreEnvironment(stored: StoredEnvironment): Record<string, string> {
  const restored = Object.entries(stored).flatMap(([name, kept]) => {
    if (typeof kept === "string") return [[name, kept]];
    const own = process.env[name];
    return own !== undefined && sha256(own) === kept.hash ? [[name, own]] : [];
  });
  return Object.fromEntries(restored);
}
