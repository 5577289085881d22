import { createHash } from "node:crypto";
import { lstatSync, readlinkSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { GATE, Refusal } from "../../app/core/errors.ts";
import type { KindName, Source } from "../../app/core/plan.ts";
import { changesIn, git, indexOf, isRepository, records, repositoryRoot } from "../process/git.ts";

export const sourceRefusal = (type: string, message: string) =>
  new Refusal({ stage: "source", type, message, exitCode: GATE.changed });

/** Where a study's commands run: in its file's folder. An agent study works on the repository that it is started in. */
export function studyFolder(kind: KindName, file: string): string {
  const current = kind === "agent" ? repositoryRoot(process.cwd()) : null;
  return current && current !== repositoryRoot(dirname(file)) ? current : dirname(file);
}

/** Pins the folder of a local study by the present content of its repository's tracked files. */
export async function localSource(folder: string): Promise<Extract<Source, { type: "local" }>> {
  const root = repositoryRoot(folder);
  if (!root) return { type: "local", digest: null, folder: "" };
  return { type: "local", digest: await digest(root), folder: relative(root, folder) };
}

/** Pins the folder of a study for a server by a commit that a runner can fetch. */
export async function remoteSource(folder: string, say: (line: string) => void): Promise<Source> {
  const root = repositoryRoot(folder);
  if (!root) {
    say("The study is in no git repository, so it will run in an empty folder.");
    return { type: "none" };
  }
  const [{ tracked, untracked }, commit, origin] = await Promise.all([
    changesIn(root),
    git(root, ["rev-parse", "--verify", "--quiet", "HEAD"]).catch(() => ""),
    git(root, ["remote", "get-url", "origin"]).catch(() => root),
  ]);
  const names = (list: string[]) => [...list.slice(0, 5), ...(list[5] ? ["..."] : [])];
  if (!commit || tracked.length > 0) {
    const what = commit ? `has uncommitted changes (${names(tracked).join(", ")})` : "has no commit";
    throw sourceRefusal("dirty-checkout", `The checkout ${what}. A runner fetches a commit: commit and push first.`);
  }
  if (untracked.length > 0) say(`The runner will not see untracked files: ${names(untracked).join(", ")}`);
  // CI systems write their token into the origin's URL.
  const repository = origin.replace(/^(https?:\/\/)[^/]*@/i, "$1");
  return { type: "git", repository, commit, folder: relative(root, folder) };
}

/** Git's index already holds the id of every unchanged file, so only changed ones are read. */
async function digest(root: string): Promise<string> {
  const [index, modified] = await Promise.all([indexOf(root), git(root, ["ls-files", "--modified", "-z"])]);
  const ids = new Map<string, string | undefined>(index.map(({ path, id }) => [path, id]));
  const files: string[] = [];
  for (const path of new Set(records(modified))) {
    const stats = lstatSync(join(root, path), { throwIfNoEntry: false });
    if (stats?.isFile()) files.push(path);
    else if (stats?.isSymbolicLink()) ids.set(path, readlinkSync(join(root, path)));
    else if (stats) ids.set(path, "changed");
    else ids.delete(path);
  }
  if (files.length > 0) {
    const input = files.map((path) => `${JSON.stringify(path)}\n`).join("");
    const fresh = (await git(root, ["hash-object", "--stdin-paths"], { input })).split("\n");
    for (const [at, path] of files.entries()) ids.set(path, fresh[at]);
  }
  for (const { path, submodule } of index) {
    if (submodule && isRepository(join(root, path))) ids.set(path, await digest(join(root, path)));
  }
  return createHash("sha256")
    .update(JSON.stringify([...ids]))
    .digest("hex");
}
