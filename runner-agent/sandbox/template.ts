import { mkdirSync, readFileSync, realpathSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { execute } from "./programs.ts";
import { isWithin } from "./view.ts";

/** A clean checkout of one commit, which workspaces are copied from. */
export interface Template {
  path: string;
  commit: string;
  /** Git's objects, which every workspace shares. Mount it read-only, at this same path. */
  objects: string;
  tracked: string[];
}

const HISTORY = 50;
// Copies keep only sizes and times, and git would otherwise hash every file again.
const CONFIG = `[core]
\tcheckStat = minimal
\ttrustctime = false
[user]
\tname = agent
\temail = agent@sandbox.invalid
[gc]
\tauto = 0
`;

/** Drops GIT_DIR and its like: under a git hook they would turn `reset --hard` on the user's own repository. */
function git(cwd: string, args: readonly string[], env: Record<string, string> = {}): Promise<string> {
  const own = Object.entries(process.env).filter(([name]) => !/^GIT_(?!CONFIG_|EXEC_PATH)/.test(name));
  return execute("git", args, { cwd, env: { ...Object.fromEntries(own), ...env } });
}

/** HEAD and its recent history, and nothing else of the repository: no other branch, hook or untracked file. */
export async function makeTemplate(repository: string, base: string): Promise<Template> {
  const [path, objects] = [join(base, "template"), join(base, "objects")];
  const commit = await git(repository, ["rev-parse", "HEAD"]);
  const plain = { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
  const format = `--object-format=${commit.length === 64 ? "sha256" : "sha1"}`;
  await git(base, ["init", "-q", "--template=", "--initial-branch=main", format, path], plain);
  const fetch = ["fetch", "-q", "--keep", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", `--depth=${HISTORY}`];
  await git(path, [...fetch, pathToFileURL(repository).href, commit]);
  await git(path, ["reset", "-q", "--hard", commit], plain);
  const origin = publicAddress(await git(repository, ["config", "remote.origin.url"]).catch(() => ""));
  if (origin) await git(path, ["remote", "add", "--", "origin", origin], plain);
  const tracked = (await git(path, ["ls-files", "-z"], plain)).split("\0").filter(Boolean);

  renameSync(join(path, ".git/objects"), objects);
  mkdirSync(join(path, ".git/objects/info"), { recursive: true });
  writeFileSync(join(path, ".git/objects/info/alternates"), `${objects}\n`);
  writeFileSync(join(path, ".git/config"), CONFIG, { flag: "a" });
  return { path, commit, objects, tracked };
}

/** A remote's address without its credentials, by which tools such as gh know the project. Null for a local path. */
function publicAddress(remote: string): string | null {
  if (/^[\w.-]+@[\w.-]+:[\w./~-]+$/.test(remote)) return remote;
  const url = URL.canParse(remote) ? new URL(remote) : null;
  return url?.host ? `${url.protocol}//${url.host}${url.pathname}` : null;
}

/** The regular file that `path` leads to, relative to `root`. Null if there is none, or if a link leads outside. */
export function fileWithin(root: string, path: string): string | null {
  try {
    const [base, real] = [realpathSync(root), realpathSync(join(root, path))];
    return isWithin(real, base) && statSync(real).isFile() ? relative(base, real) : null;
  } catch {
    return null;
  }
}

/** The text of a small file of a workspace in which nothing is running. */
export function readWithin(root: string, path: string): string | null {
  const file = fileWithin(root, path);
  return file === null || statSync(join(root, file)).size > 2 ** 20 ? null : readFileSync(join(root, file), "utf8");
}
