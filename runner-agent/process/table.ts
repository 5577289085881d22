import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

export interface ProcessInfo {
  pid: number;
  parent: number;
  group: number;
  /** The `ps` state letter. */
  state: string;
  /** With the id, it names one process: ids are reused. Clock ticks since boot, or 0 where unknown. */
  started: number;
  name: string;
}

export const HAS_PROC = process.platform === "linux";

/**
 * A mark is a number kept as the soft limit on file locks, which Linux has not enforced since 2.4. Every descendant
 * inherits it, even one that forks twice, starts a session, clears its environment and closes its files.
 */
export function marked(mark: number, argv: readonly string[]): string[] {
  // dash calls this limit -w; bash and BusyBox call it -x.
  const set = HAS_PROC ? `{ ulimit -S -w ${mark} || ulimit -S -x ${mark}; } 2>/dev/null; ` : "";
  return ["/bin/sh", "-c", `${set}exec "$@"`, "sh", ...argv];
}

export function markOf(pid: number): number {
  return Number(/^Max file locks\s+(\d+)/m.exec(readProc(`${pid}/limits`))?.[1] ?? 0);
}

/** Null if it is gone, or only waits to be reaped. */
export function inspect(pid: number): ProcessInfo | null {
  if (!HAS_PROC) return listedByPs().find((each) => each.pid === pid) ?? null;
  const stat = readProc(`${pid}/stat`);
  const end = stat.lastIndexOf(")");
  const fields = stat.slice(end + 2).split(" ");
  const [state = "", parent, group] = fields;
  // A dead main thread still holds the process's sockets until its other threads have gone.
  if (end < 0 || ("ZX".includes(state) && Number(fields[17]) <= 1)) return null;
  const name = stat.slice(stat.indexOf("(") + 1, end);
  return { pid, parent: Number(parent), group: Number(group), state, started: Number(fields[19]), name };
}

/** One more listing nearly always ends it. The bound is for a machine that forks without pause. */
const MOST_LISTINGS = 50;

/** A process can fork and exit between being listed and being read, so the list is taken again until it shows none new. */
export function* liveProcesses(): Generator<ProcessInfo> {
  if (!HAS_PROC) return yield* listedByPs();
  const seen = new Set<number>();
  for (let listing = 0; listing < MOST_LISTINGS; listing++) {
    const fresh = readdirSync("/proc")
      .map(Number)
      .filter((pid) => pid > 0 && !seen.has(pid));
    if (fresh.length === 0) return;
    for (const pid of fresh) {
      seen.add(pid);
      const info = inspect(pid);
      if (info) yield info;
    }
  }
}

function listedByPs(): ProcessInfo[] {
  const { stdout } = spawnSync("ps", ["-axo", "pid=,ppid=,pgid=,state=,comm="], { encoding: "utf8" });
  return [...stdout.matchAll(/^\s*(\d+)\s+(\d+)\s+(\d+)\s+([^Z\s])\S*\s+(.*)$/gm)].map(
    ([, pid, parent, group, state = "", name = ""]) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      state,
      started: 0,
      name,
    }),
  );
}

/** The live processes that `belongs` picks, and all that descend from them. */
export function withDescendants(belongs: (process: ProcessInfo) => boolean): ProcessInfo[] {
  const [all, found] = [new Set<ProcessInfo>(), new Set<ProcessInfo>()];
  // Each is judged before the next listing, since `belongs` also reads from a process that may be about to exit.
  for (const each of liveProcesses()) {
    all.add(each);
    if (belongs(each)) found.add(each);
  }
  for (const { pid } of found) for (const each of all) if (each.parent === pid) found.add(each);
  return [...found];
}

/** Empty for a process that has just ended. */
function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, "utf8");
  } catch {
    return "";
  }
}
