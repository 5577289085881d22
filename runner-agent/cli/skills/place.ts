import { cpSync, lstatSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../../../app/core/errors.ts";
import type { Skill } from "./bundled.ts";

export type Target = "claude" | "codex" | "opencode";
export type Scope = "workspace" | "home";

export function skillsRoot(target: Target, scope: Scope): string {
  const { CODEX_HOME, XDG_CONFIG_HOME, APPDATA } = process.env;
  const folders = {
    claude: { workspace: ".claude", home: join(homedir(), ".claude") },
    codex: { workspace: ".agents", home: CODEX_HOME || join(homedir(), ".codex") },
    opencode: {
      workspace: ".opencode",
      home: join(XDG_CONFIG_HOME || APPDATA || join(homedir(), ".config"), "opencode"),
    },
  };
  return resolve(folders[target][scope], "skills");
}

export interface Placement {
  name: string;
  path: string;
  status: "installed" | "unchanged" | "replaced" | "differs" | "failed";
  /** Why it is not in place. */
  message: string | null;
}

function filesOf(folder: string): Map<string, Buffer> {
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" });
  const files = names.filter((name) => !statSync(join(folder, name)).isDirectory());
  return new Map(files.map((name) => [name, readFileSync(join(folder, name))]));
}

function same(ours: string, theirs: string): boolean {
  try {
    return isDeepStrictEqual(filesOf(ours), filesOf(theirs));
  } catch {
    // A plain file or a dangling link stands there.
    return false;
  }
}

/** Copies a skill under `root`. A copy that differs may hold someone's edits, so only `force` replaces it. */
export function placeSkill({ name, folder }: Skill, root: string, force: boolean): Placement {
  const path = join(root, name);
  const placed = (status: Placement["status"], message: string | null = null) => ({ name, path, status, message });
  try {
    const exists = lstatSync(path, { throwIfNoEntry: false });
    if (exists && same(folder, path)) return placed("unchanged");
    if (exists && !force) return placed("differs", "It was left alone. Pass --force to replace it.");
    rmSync(path, { recursive: true, force: true });
    cpSync(folder, path, { recursive: true });
    return placed(exists ? "replaced" : "installed");
  } catch (error) {
    return placed("failed", `${messageOf(error)}. Check that the folder can be written.`);
  }
}
