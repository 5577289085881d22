import { writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import { fileWithin, readWithin } from "../../sandbox/template.ts";
import type { Workspace } from "../../sandbox/workspace.ts";
import { parseObject, record, string } from "./json.ts";
import { INSIDE } from "./layout.ts";
import { type Invocation, operandsOf, resolvePath } from "./tools/shell.ts";

/** A script of the package.json at `manifest`, as it was committed. */
export interface PackageScript {
  manifest: string;
  name: string;
  command: string | undefined;
}

const FOLDER_OPTION = /^(--prefix|--dir|--cwd|-C|--workspace|-w)$/;

const readManifest = (root: string, path: string) => parseObject(readWithin(root, path)?.trim() ?? "");

/** The scripts that a package manager would run, with the hooks that could be added round them. */
export function scriptsRunBy({ program, args, cwd }: Invocation, root: string): PackageScript[] {
  if (!/^(npm|pnpm|yarn|bun)$/.test(program)) return [];
  const words = args.flatMap((arg) => (arg.startsWith("--") ? arg.split("=") : arg));
  const option = words.findIndex((word) => FOLDER_OPTION.test(word));
  const [, folder = "."] = option < 0 ? [] : words.splice(option, 2);
  const [first = "", second = ""] = operandsOf(words);
  const main = /^run(-script)?$/.test(first) ? second : first.replace(/^t$/, "test");
  const manifest = posix.relative(INSIDE.workspace, posix.join(resolvePath(cwd, folder), "package.json"));
  const available = record(readManifest(root, manifest)?.scripts);
  const names = main in available ? [`pre${main}`, main, `post${main}`] : [];
  return names.map((name) => ({ manifest, name, command: name in available ? string(available[name]) : undefined }));
}

/** Puts one script back, and leaves the rest of its file, which the task may well change. True if it was altered. */
export async function restoreScript(workspace: Workspace, { manifest, name, command }: PackageScript) {
  const now = readManifest(workspace.path, manifest);
  if (now && record(now.scripts)[name] === command) return false;
  await workspace.restore(manifest);
  if (now && fileWithin(workspace.path, manifest)) {
    const scripts = { ...record(now.scripts), [name]: command };
    writeFileSync(join(workspace.path, manifest), JSON.stringify({ ...now, scripts }, null, 2));
  }
  return now !== null;
}
