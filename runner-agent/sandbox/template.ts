import { mkdirSync, readFileSync, realpathSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { git, indexOf, isRepository, objectFormat } from "../process/git.ts";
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

/** HEAD and its recent history, and nothing else of the repository: no other branch, hook or untracked file. */
export async function makeTemplate(repository: string, base: string): Promise<Template> {
  const [path, objects] = [join(base, "template"), join(base, "objects")];
  const commit = await git(repository, ["rev-parse", "HEAD"]);
  const plain = { env: { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" } };
  await git(base, ["init", "-q", "--template=", "--initial-branch=main", objectFormat(commit), path], plain);
  const fetch = ["fetch", "-q", "--keep", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", `--depth=${HISTORY}`];
  await git(path, [...fetch, pathToFileURL(repository).href, commit]);
  await git(path, ["reset", "-q", "--hard", commit], plain);
  const origin = publicAddress(await git(repository, ["config", "remote.origin.url"]).catch(() => ""));
  if (origin) await git(path, ["remote", "add", "--", "origin", origin], plain);
  const tracked = await withSubmodules(await indexOf(path, plain), repository, path, join(base, "index"));

  renameSync(join(path, ".git/objects"), objects);
  mkdirSync(join(path, ".git/objects/info"), { recursive: true });
  writeFileSync(join(path, ".git/objects/info/alternates"), `${objects}\n`);
  writeFileSync(join(path, ".git/config"), CONFIG, { flag: "a" });
  return { path, commit, objects, tracked };
}

/** Lists the tracked paths, and fills in each submodule that `source` has checked out: its files, and no history. */
async function withSubmodules(
  entries: Awaited<ReturnType<typeof indexOf>>,
  source: string,
  target: string,
  spareIndex: string,
): Promise<string[]> {
  const tracked = [entries.map(({ path }) => path)];
  const aside = { env: { GIT_INDEX_FILE: spareIndex } };
  for (const { path, id, submodule } of entries) {
    if (!submodule || !isRepository(join(source, path))) continue;
    const [from, to] = [join(source, path), join(target, path)];
    await git(from, ["read-tree", id], aside);
    await git(from, ["checkout-index", "--all", `--prefix=${to}/`], aside);
    const inner = await withSubmodules(await indexOf(from, aside), from, to, spareIndex);
    tracked.push(inner.map((file) => `${path}/${file}`));
  }
  return tracked.flat();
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
