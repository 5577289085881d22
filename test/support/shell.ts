import { execFile } from "node:child_process";
import { chmodSync } from "node:fs";
import { delimiter, join } from "node:path";
import { CLI } from "./cli.ts";

/** Runs scripts under `bash -e` in a `project`, with `shakedown` on PATH, as a user or a CI step would. */
export function shellIn({ dir, home, write }, env = {}) {
  write("../bin/shakedown", `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"`);
  chmodSync(join(dir, "../bin/shakedown"), 0o755);
  const options = {
    cwd: dir,
    env: { PATH: join(dir, "../bin") + delimiter + process.env.PATH, SHAKEDOWN_HOME: home, ...env },
  };
  return (script) =>
    new Promise((resolve) => {
      execFile("bash", ["--norc", "-e", "-c", script], options, (error, stdout, stderr) => {
        resolve({ code: error ? error.code : 0, stdout, stderr });
      });
    });
}
