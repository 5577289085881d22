import { chmodSync, cpSync, lstatSync, mkdirSync, readdirSync, type Stats, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { setImmediate, setTimeout } from "node:timers/promises";
import { execute } from "./programs.ts";

type Stamp = Pick<Stats, "ino" | "mode" | "ctimeMs">;

/** Past this many touched paths, a new copy is cheaper than a repair. */
const MOST_REPAIRS = 500;

const isFolder = ({ mode }: Stamp) => (mode & 0o170000) === 0o040000;
const child = (folder: string, name: string) => (folder ? `${folder}/${name}` : name);

/**
 * A real copy of the template, and a record of each file's inode and change time. No program can set a change time, so
 * a scan finds all that was touched, and putting that back makes the copy fresh at a fraction of the cost of another.
 * Everything in it is hostile: it is read only while nothing runs in it, and no link is followed.
 */
export class Workspace {
  private readonly stamps = new Map<string, Stamp>();
  private readonly names = new Map<string, Set<string>>();

  private constructor(
    readonly path: string,
    private readonly template: string,
  ) {}

  static async copy(template: string, path: string): Promise<Workspace> {
    await execute(
      "cp",
      process.platform === "linux" ? ["-a", "--reflink=auto", template, path] : ["-Rp", template, path],
    );
    const workspace = new Workspace(path, template);
    await workspace.record([""]);
    return workspace;
  }

  /** The topmost paths that were added, removed or written to. Folders get their permissions back on the way. */
  async touched(): Promise<string[]> {
    const found: string[] = [];
    const queue = [""];
    for (const [index, path] of queue.entries()) {
      if (index % 2000 === 1999) await setImmediate();
      const full = `${this.path}/${path}`;
      const [was, now] = [this.stamps.get(path), lstatSync(full, { throwIfNoEntry: false })];
      if (was && now?.isDirectory() && isFolder(was)) {
        if (now.mode !== was.mode) chmodSync(full, was.mode);
        const known = this.names.get(path) ?? new Set<string>();
        for (const name of known) queue.push(child(path, name));
        if (now.ino === was.ino && now.ctimeMs === was.ctimeMs) continue;
        for (const name of readdirSync(full)) if (!known.has(name)) found.push(child(path, name));
      } else if (!was || now?.ino !== was.ino || now.ctimeMs !== was.ctimeMs) found.push(path);
    }
    return found;
  }

  /** Makes one path what it is in the template, and each of its parents a real folder. */
  async restore(path: string): Promise<void> {
    let parent = this.path;
    for (const name of path.split("/").slice(0, -1)) {
      parent = join(parent, name);
      if (!lstatSync(parent, { throwIfNoEntry: false })?.isDirectory()) {
        await remove(parent);
        mkdirSync(parent);
      }
    }
    await remove(join(this.path, path));
    if (!this.stamps.has(path)) return;
    const exactly = { recursive: true, verbatimSymlinks: true, preserveTimestamps: true };
    cpSync(join(this.template, path), join(this.path, path), exactly);
  }

  /** False when it is not worth repairing, or holds a name that is not text and so cannot be addressed. */
  async refresh(): Promise<boolean> {
    const touched = await this.touched();
    if (touched.length > MOST_REPAIRS || touched.some((path) => path.includes("\uFFFD"))) return false;
    for (const path of touched) await this.restore(path);
    await this.record(touched.filter((path) => this.stamps.has(path)));
    return true;
  }

  private async record(paths: string[]): Promise<void> {
    let newest = 0;
    for (const [index, path] of paths.entries()) {
      if (index % 2000 === 1999) await setImmediate();
      const { ino, mode, ctimeMs } = lstatSync(`${this.path}/${path}`);
      const stamp = { ino, mode, ctimeMs };
      this.stamps.set(path, stamp);
      newest = Math.max(newest, ctimeMs);
      if (!isFolder(stamp)) continue;
      const names = readdirSync(`${this.path}/${path}`);
      this.names.set(path, new Set(names));
      for (const name of names) paths.push(child(path, name));
    }
    // A write within the same tick of the file system's clock would leave no trace.
    const clock = `${this.path}.clock`;
    for (;;) {
      writeFileSync(clock, "tick");
      if (lstatSync(clock).ctimeMs > newest) return rm(clock);
      await setTimeout(1);
    }
  }
}

/** Removes a tree, even one with closed folders, odd names or any depth. */
export async function remove(path: string): Promise<void> {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) return rm(path, { force: true });
  await execute("rm", ["-rf", path]).catch(async () => {
    await execute("chmod", ["-R", "u+rwX", path]);
    await execute("rm", ["-rf", path]);
  });
}
