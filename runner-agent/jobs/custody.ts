import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, renameSync, statSync } from "node:fs";
import { hostname } from "node:os";
import { basename, dirname, join } from "node:path";
import { sha256 } from "../../app/core/hash.ts";
import { LEASE_MS } from "../../app/core/protocol.ts";
import { homeFolder, packageFile } from "../paths.ts";
import { HAS_PROC, inspect } from "../process/table.ts";

// Each live run has a private folder for its ledger and spool, named `<id>.<place>.<pid>.<start time>` after its
// owner. Taking over from a dead owner is one rename, so only one process can.

const shelf = () => join(homeFolder(), "live");

/** Process ids mean something only within one boot and one namespace. */
function place(): string {
  const boot = HAS_PROC ? [readFileSync("/proc/sys/kernel/random/boot_id"), statSync("/proc/self/ns/pid").ino] : [];
  return sha256([hostname(), ...boot].join()).slice(0, 8);
}

const self = () => `${place()}.${process.pid}.${inspect(process.pid)?.started}`;

export function newCustody(): string {
  const folder = join(shelf(), `${randomUUID()}.${self()}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}

/** The folder's new path, or null if another process was first. */
export function takeOver(folder: string, owner = self()): string | null {
  const renamed = join(dirname(folder), `${basename(folder).split(".")[0]}.${owner}`);
  try {
    renameSync(folder, renamed);
    return renamed;
  } catch {
    return null;
  }
}

/** Leaves a folder to whoever can finish with it. No process has the id 0. */
export const release = (folder: string) => takeOver(folder, `${place()}.0.0`);

/** The folders whose owners are dead. */
export function abandoned(): string[] {
  const names = statSync(shelf(), { throwIfNoEntry: false }) ? readdirSync(shelf()) : [];
  return names
    .map((name) => join(shelf(), name))
    .filter((folder) => {
      const [, where, pid, started] = basename(folder).split(".");
      if (where === place()) return inspect(Number(pid))?.started !== Number(started);
      // An owner in another container, or before a reboot, cannot be looked up. A live one touches its folder.
      return where && Date.now() - (statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? Date.now()) > LEASE_MS;
    });
}

/**
 * Starts a watchdog, and returns the function that dismisses it. It is only a shell waiting on a pipe; if the pipe
 * closes without a line, this process has died, and the shell becomes `shakedown recover`.
 */
export function watch(folder: string): () => void {
  const recover = [process.execPath, packageFile("dist/shakedown.js"), "recover", folder];
  const script = 'trap "" HUP INT TERM; read -r _ || exec "$@"';
  const watchdog = spawn("/bin/sh", ["-c", script, "shakedown-watchdog", ...recover], {
    cwd: "/",
    env: { ...process.env, SHAKEDOWN_HOME: homeFolder() },
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  watchdog.stdin.on("error", () => {});
  return () => watchdog.stdin.end("\n");
}
