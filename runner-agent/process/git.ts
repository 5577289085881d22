import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { Refusal } from "../../app/core/errors.ts";

export interface GitOptions {
  input?: string;
  signal?: AbortSignal;
  env?: Record<string, string>;
}

/** Under a git hook these name the user's own repository, and would turn a `reset --hard` elsewhere on that. */
const LOCATES =
  /^GIT_(DIR|COMMON_DIR|CONFIG|PREFIX|NAMESPACE|\w*WORK_TREE|\w*OBJECT_DIRECTOR\w+|(INDEX|SHALLOW|GRAFT)_FILE|QUARANTINE_PATH)$/;

/** Runs git as this process, outside any study, and resolves to what it printed, less the last newline. */
export function git(cwd: string, args: string[], { input = "", signal, env: added }: GitOptions = {}): Promise<string> {
  const own = Object.fromEntries(Object.entries(process.env).filter(([name]) => !LOCATES.test(name)));
  // A plan names its repository, and git's `ext::` transport would run that name as a command.
  const env = { ...own, GIT_TERMINAL_PROMPT: "0", GIT_ALLOW_PROTOCOL: "file:git:http:https:ssh", ...added };
  return new Promise((resolve, reject) => {
    const child = execFile("git", args, { cwd, env, signal, maxBuffer: 2 ** 30 }, (error, stdout, stderr) => {
      if (!error) return resolve(stdout.replace(/\n$/, ""));
      const cause = error.code === "ENOENT" ? "git is not installed" : stderr.trim() || error.message;
      reject(new Refusal({ stage: "source", type: "git-failed", message: `git ${args[0]} failed: ${cause}` }));
    });
    child.stdin?.on("error", () => {}).end(input);
  });
}

/** The items of a listing made with `-z`. */
export const records = (listing: string): string[] => listing.split("\0").slice(0, -1);

/** Each tracked path, with the id of its content or, for a submodule, of its commit. */
export async function indexOf(root: string, options?: GitOptions) {
  return records(await git(root, ["ls-files", "--stage", "-z"], options)).map((line) => {
    const [mode, id = ""] = line.split(" ", 2);
    return { path: line.slice(line.indexOf("\t") + 1), id, submodule: mode === "160000" };
  });
}

/** The paths that differ from HEAD. It takes no lock, so it never gets in the way of the user's own git. */
export async function changesIn(root: string): Promise<{ tracked: string[]; untracked: string[] }> {
  const status = await git(root, ["status", "--porcelain", "--no-renames", "-z"], { env: { GIT_OPTIONAL_LOCKS: "0" } });
  const paths = (untracked: boolean) =>
    records(status).flatMap((line) => (line.startsWith("??") === untracked ? line.slice(3) : []));
  return { tracked: paths(false), untracked: paths(true) };
}

export const objectFormat = (commit: string) => `--object-format=${commit.length === 64 ? "sha256" : "sha1"}`;

export const isRepository = (folder: string): boolean => existsSync(join(folder, ".git"));

/** The root of the repository that holds a folder, or null. It starts no process. */
export function repositoryRoot(folder: string): string | null {
  if (isRepository(folder)) return folder;
  return dirname(folder) === folder ? null : repositoryRoot(dirname(folder));
}
