import { createHash } from "node:crypto";
import { chmodSync, createReadStream, lstatSync, readdirSync, readFileSync, readlinkSync, type Stats } from "node:fs";
import { basename, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import type { Change } from "../../../app/core/kinds/agent/events.ts";
import type { Workspace } from "../../sandbox/workspace.ts";

const MOST_FILES = 100_000;
const PACKAGES = /^(node_modules|\.?venv)$/;
const MOST_DIFF = 64_000;
const MOST_SHOWN_BYTES = 256_000;

/** File by file, how a workspace differs from the template. Git's own files are left out. */
export async function changesIn(workspace: Workspace, template: string): Promise<Change[]> {
  const changes: Change[] = [];
  for (const top of await workspace.touched()) {
    if (top.startsWith(".git/") || top === ".git") continue;
    const [before, after] = [filesAt(template, top), filesAt(workspace.path, top)];
    for (const path of before.keys()) if (!after.has(path)) changes.push({ path, change: "deleted" });
    for (const [path, now] of after) {
      const was = before.get(path);
      if (!was) changes.push({ path, change: "added" });
      else if (await differ(join(template, path), was, join(workspace.path, path), now)) {
        changes.push({ path, change: "modified" });
      }
    }
  }
  return changes.sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** All that is not a folder, at or under `top`. A new folder of packages stands for what is in it. */
function filesAt(root: string, top: string): Map<string, Stats> {
  const files = new Map<string, Stats>();
  const queue = [top];
  for (const path of queue) {
    const stats = lstatSync(join(root, path), { throwIfNoEntry: false });
    if (!stats) continue;
    if (!stats.isDirectory() || PACKAGES.test(basename(path))) files.set(path, stats);
    else {
      if ((stats.mode & 0o700) !== 0o700) chmodSync(join(root, path), stats.mode | 0o700);
      for (const name of readdirSync(join(root, path))) queue.push(`${path}/${name}`);
    }
    if (queue.length > MOST_FILES)
      throw new Error(`${top} holds over ${MOST_FILES} changed files, too many to compare.`);
  }
  return files;
}

async function differ(original: string, was: Stats, copy: string, now: Stats): Promise<boolean> {
  // Like git, this minds a file's type and whether its owner may run it; also whether its owner may read it.
  if ((was.mode & 0o170500) !== (now.mode & 0o170500) || was.size !== now.size) return true;
  if (was.isSymbolicLink()) return readlinkSync(original) !== readlinkSync(copy);
  return !was.isFile() || (await digest(original)) !== (await digest(copy));
}

async function digest(path: string): Promise<string> {
  const hash = createHash("sha256");
  await pipeline(createReadStream(path), hash);
  return hash.digest("hex");
}

/** A unified diff, within a size that a report can show. */
export function diffOf(changes: readonly Change[], template: string, workspace: string): string {
  let diff = "";
  for (const [index, { path, change }] of changes.entries()) {
    if (diff.length > MOST_DIFF) return `${diff}... and ${changes.length - index} more files\n`;
    const before = change === "added" ? "" : textOf(join(template, path));
    const after = change === "deleted" ? "" : textOf(join(workspace, path));
    const options = { context: 3, maxEditLength: 1000, headerOptions: FILE_HEADERS_ONLY };
    const comparable = before !== null && after !== null && before !== after;
    const patch =
      comparable && createTwoFilesPatch(`a/${path}`, `b/${path}`, before, after, undefined, undefined, options);
    diff += patch && patch.length < MOST_DIFF ? patch : `${change} ${path}\n`;
  }
  return diff;
}

function textOf(path: string): string | null {
  const stats = lstatSync(path);
  if (stats.isSymbolicLink()) return `a link to ${readlinkSync(path)}\n`;
  if (!stats.isFile() || stats.size > MOST_SHOWN_BYTES || !(stats.mode & 0o400)) return null;
  const text = readFileSync(path, "utf8");
  return text.includes("\0") ? null : text;
}
