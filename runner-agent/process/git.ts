import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { Refusal } from "../../app/core/errors.ts";

export interface GitOptions {
  input?: string;
  signal?: AbortSignal;
}

/** Runs git as this process, outside any study, and resolves to what it printed. */
export function git(cwd: string, args: string[], { input = "", signal }: GitOptions = {}): Promise<string> {
  // A plan names its repository, and git's `ext::` transport would run that name as a command.
  const env = { ...process.env, GIT_TERMINAL_PROMPT: "0", GIT_ALLOW_PROTOCOL: "file:git:http:https:ssh" };
  return new Promise((resolve, reject) => {
    const child = execFile("git", args, { cwd, env, signal, maxBuffer: 2 ** 30 }, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      const cause = error.code === "ENOENT" ? "git is not installed" : stderr.trim() || error.message;
      reject(new Refusal({ stage: "source", type: "git-failed", message: `git ${args[0]} failed: ${cause}` }));
    });
    child.stdin?.on("error", () => {}).end(input);
  });
}

/** The root of the repository that holds a folder, or null. It starts no process. */
export function repositoryRoot(folder: string): string | null {
  if (existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? null : repositoryRoot(dirname(folder));
}
