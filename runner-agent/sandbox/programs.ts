import { type ExecFileOptions, execFile } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { basename, delimiter, isAbsolute, join } from "node:path";

/** Where a program is on the runner's own PATH. Relative entries are skipped: a study's folder could supply those. */
export function locate(program: string): string | undefined {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .filter(isAbsolute)
    .map((folder) => join(folder, program))
    .find(isExecutable);
}

export function isExecutable(path: string): boolean {
  try {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** Runs one of our own short commands on the host, and gives its output. Never for a study's commands. */
export function execute(program: string, args: readonly string[], options: ExecFileOptions = {}): Promise<string> {
  return new Promise((resolve, reject) => {
    execFile(program, args, { maxBuffer: 2 ** 28, ...options, encoding: "utf8" }, (error, stdout, stderr) => {
      if (error) reject(new Error(`${basename(program)}: ${stderr.trim().slice(-500) || error.message}`));
      else resolve(stdout.replace(/\n$/, ""));
    });
  });
}
