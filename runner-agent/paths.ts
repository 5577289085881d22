import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

/** A file that ships in the package. This module is one folder deep both as source and as a bundle. */
export function packageFile(relative: string): string {
  return fileURLToPath(new URL(`../${relative}`, import.meta.url));
}

/** Where local studies, event spools and undo ledgers are kept. */
export function homeFolder(): string {
  const { SHAKEDOWN_HOME, XDG_STATE_HOME } = process.env;
  return resolve(SHAKEDOWN_HOME || join(XDG_STATE_HOME || join(homedir(), ".local", "state"), "shakedown"));
}
