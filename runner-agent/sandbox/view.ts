import { existsSync, lstatSync, readdirSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";

const SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/nix/store"];

export interface Mount {
  access: "read" | "write" | "empty";
  /** Its place in the sandbox. */
  at: string;
  /** Its place on the host, where that differs. */
  from?: string;
}

export const isWithin = (path: string, folder: string): boolean => `${path}/`.startsWith(join(folder, "/"));

export const isSystem = (path: string): boolean => SYSTEM.some((folder) => isWithin(path, folder));

/** Bubblewrap's arguments for a file system of the system's folders, Node and `mounts`, less the `hidden` paths. */
export function viewArguments(mounts: readonly Mount[], hidden: readonly string[]): string[] {
  const system = SYSTEM.filter(existsSync);
  const links = system.filter((path) => lstatSync(path).isSymbolicLink());
  const base = [...system.filter((path) => !links.includes(path)), ...nodeFolders()];
  const shown = [...base.map((at): Mount => ({ access: "read", at })), ...mounts];
  const home = mounts.some(({ access, at }) => access !== "empty" && at === homedir()) ? [] : [homedir()];
  const covers = [...home, ...privateSettings(), ...hidden].flatMap((path) => cover(path, shown));
  // Parents first, so that a folder can be shown inside a hidden one, and hidden inside a shown one.
  const ordered = [...shown, ...covers].sort((a, b) => depth(a.at) - depth(b.at));
  return [
    ...links.flatMap((path) => ["--symlink", readlinkSync(path), path]),
    ...["--proc", "/proc", "--dev", "/dev"],
    ...ordered.flatMap(({ access, at, from = at }) =>
      access === "empty" ? ["--tmpfs", at] : [access === "read" ? "--ro-bind" : "--bind", from, at],
    ),
  ];
}

const depth = (path: string) => path.split("/").filter(Boolean).length;

/** Node's programs and global packages, wherever a version manager put them. */
function nodeFolders(): string[] {
  const bin = dirname(process.execPath);
  if (isSystem(bin)) return [];
  const packages = resolve(bin, "../lib/node_modules");
  return existsSync(packages) ? [bin, packages] : [process.execPath];
}

/** What hides a host path at each place where a mount would show it. */
function cover(path: string, shown: readonly Mount[]): Mount[] {
  if (!existsSync(path) || path === "/") return [];
  const real = realpathSync(path);
  return shown.flatMap(({ access, at, from = at }): Mount[] => {
    const source = access === "empty" ? null : realpathSync(from);
    if (source === null || !isWithin(real, source)) return [];
    const place = join(at, real.slice(source.length));
    return [
      statSync(real).isDirectory() ? { access: "empty", at: place } : { access: "read", at: place, from: "/dev/null" },
    ];
  });
}

let settings: string[] | undefined;

/** What in /etc is closed to other users. A sandbox keeps the runner's user id, which may be root's. */
function privateSettings(): string[] {
  const walk = (folder: string): string[] =>
    readdirSync(folder).flatMap((name) => {
      const path = join(folder, name);
      const stats = lstatSync(path, { throwIfNoEntry: false });
      if (!stats || stats.isSymbolicLink()) return [];
      const open = stats.isDirectory() ? 0o005 : 0o004;
      if ((stats.mode & open) !== open) return [path];
      return stats.isDirectory() ? walk(path) : [];
    });
  settings ??= ["/etc/environment", "/etc/shakedown", ...walk("/etc")];
  return settings;
}
