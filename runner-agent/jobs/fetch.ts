import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { gateRefusal } from "../../app/core/errors.ts";
import { git, indexOf, objectFormat, records } from "../process/git.ts";
import { checkRepository, type Policy } from "./policy.ts";
import { sourceRefusal } from "./source.ts";

export interface Wanted {
  repository: string;
  commit: string;
  /** The commit must be on this branch. */
  branch: string | null;
}

/** As git tells them apart: a URL or `host:path` has a colon before its first slash. */
const isPath = (repository: string) => /^file:/i.test(repository) || !/^[^/]*:/.test(repository);

/** Fills an empty folder with a commit and its submodules. */
export async function fetchCommit(wanted: Wanted, root: string, policy: Policy | null, signal: AbortSignal) {
  const { repository, commit, branch } = wanted;
  const run = (...args: string[]) => git(root, args, { signal });
  await run("init", "--quiet", "--template=", objectFormat(commit));
  const refs = branch === null ? ["--depth=1", "--", repository, commit] : ["--", repository, `refs/heads/${branch}`];
  await run("fetch", "--quiet", "--no-tags", ...refs).catch(({ message }) => {
    const advice = "Push it, and let the runner's user read the repository.";
    throw sourceRefusal(
      "source-unavailable",
      `Could not fetch ${branch ?? commit} from ${repository}. ${advice}\n${message}`,
    );
  });
  if (branch !== null) {
    await run("merge-base", "--is-ancestor", commit, "FETCH_HEAD").catch(() => {
      throw gateRefusal("consent", `The standing consent covers the branch ${branch}, and ${commit} is not on it.`);
    });
  }
  await run("checkout", "--quiet", "--detach", commit);

  for (const { path, ...submodule } of await submodulesOf(root, repository, signal)) {
    // No approver has seen this address, so it must pass the policy, and may not reach into the runner's own disk.
    if (policy) checkRepository(policy, submodule.repository);
    const folder = join(root, path);
    if ((isPath(submodule.repository) && !isPath(repository)) || realpathSync(folder) !== folder) {
      const message = `The submodule ${path} leads to a path on the runner. Give it a URL, or set update = none for it.`;
      throw sourceRefusal("source-unavailable", message);
    }
    await fetchCommit({ ...submodule, branch: null }, folder, policy, signal);
  }
}

/** Those that `git submodule update --init` would fetch, with relative addresses resolved. */
async function submodulesOf(root: string, origin: string, signal: AbortSignal) {
  if (!existsSync(join(root, ".gitmodules"))) return [];
  const run = (...args: string[]) => git(root, args, { signal });
  const listed = records(await run("config", "--blob=HEAD:.gitmodules", "--list", "-z"));
  const settings = new Map(listed.map((line) => line.split(/\n(.*)/s, 2) as [string, string]));
  await run("config", "--", "remote.origin.url", origin);
  const found = [];
  for (const { path, id } of (await indexOf(root, { signal })).filter(({ submodule }) => submodule)) {
    const section = [...settings].find(([key, value]) => key.endsWith(".path") && value === path)?.[0].slice(0, -5);
    if (!section || settings.get(`${section}.update`) === "none") continue;
    await run("submodule", "--quiet", "init", "--", `:(literal)${path}`);
    found.push({ path, commit: id, repository: await run("config", "--", `${section}.url`) });
  }
  return found;
}
