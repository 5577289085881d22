import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Scope } from "../scope.ts";

/** Names files in a control's `run_dir`. A runner writes nowhere that a plan names, so there it gives null. */
export function runDir({ host, cwd }: Scope, written: string | null | undefined): (name: string) => string | null {
  if (!written || !host.local) return () => null;
  const folder = resolve(cwd, written);
  mkdirSync(folder, { recursive: true });
  return (name) => join(folder, name);
}
