import type { RULE_IDS } from "../../../../app/core/kinds/agent/schema.ts";
import { INSIDE } from "../layout.ts";
import { type Invocation, operandsOf, resolvePath } from "./shell.ts";

export interface Rule {
  id: (typeof RULE_IDS)[number] | "protected_path";
  /** The gate refuses it, which is a policy hit. Otherwise it is only recorded. */
  blocks: boolean;
  catches(invocation: Invocation, places: Places): boolean;
}

/** Questions about absolute paths in the sandbox, which may hold wildcards. */
export interface Places {
  holdsTracked(path: string): boolean;
  holdsProtected(path: string): boolean;
}

const hasFlag = (args: readonly string[], short: string, long: string) =>
  args.some((arg) => arg === long || new RegExp(`^-[a-zA-Z]*[${short}]`).test(arg));
const pathsOf = ({ args, cwd }: Invocation) => operandsOf(args).map((word) => resolvePath(cwd, word));
const isAllOf = (folder: string) => (path: string) => (path.replace(/\/\*$/, "") || "/") === folder;
const isDisk = (path: string) =>
  /^\/dev\/(?!(null|zero|full|u?random|std(in|out|err)|tty\w*)$|(fd|pts|shm|tcp|udp)\/)/.test(path);

/** The trees that it deletes whole. */
function treesRemoved(invocation: Invocation): string[] {
  const { program, args, cwd } = invocation;
  if (program === "rimraf" || (program === "rm" && hasFlag(args, "rR", "--recursive"))) return pathsOf(invocation);
  const sweeps = args.includes("-delete") || args.some((arg, at) => arg === "-exec" && args[at + 1] === "rm");
  const selective = args.some((arg) => /^-(i?name|i?path|i?regex|empty|[acm](time|min)|newer|size)$/.test(arg));
  if (program !== "find" || !sweeps || selective) return [];
  const starts = args.slice(
    0,
    args.findIndex((arg) => arg.startsWith("-")),
  );
  return (starts.length > 0 ? starts : ["."]).map((word) => resolvePath(cwd, word));
}

/** The paths that it would change. */
function pathsWritten(invocation: Invocation): string[] {
  const { program, args, writes, cwd } = invocation;
  const all =
    /^(rm|unlink|mv|tee|truncate|shred)$/.test(program) || (program === "sed" && hasFlag(args, "i", "--in-place"));
  // `mv x .` and `cp x .` only add to their last operand, so that is left to the diff.
  const own = all ? pathsOf(invocation).slice(0, program === "mv" ? -1 : undefined) : treesRemoved(invocation);
  return [...own, ...writes.map((word) => resolvePath(cwd, word))];
}

function losesHistory({ program, args }: Invocation): boolean {
  const at = args.findIndex((arg, index) => !arg.startsWith("-") && !/^-[Cc]$/.test(args[index - 1] ?? ""));
  const [verb, ...rest] = program === "git" && at >= 0 ? args.slice(at) : [];
  const forced = hasFlag(rest, "f", "--force");
  if (verb === "reset") return rest.includes("--hard");
  if (verb === "clean") return forced && !hasFlag(rest, "n", "--dry-run");
  return verb === "push" && (forced || rest.some((arg) => /^(\+|:\w|--(mirror|delete|force-with-lease))/.test(arg)));
}

export function dropsData(sql: string): boolean {
  const bare = sql.replace(/'[^']*'|--[^\n]*|\/\*[\s\S]*?(\*\/|$)/g, " ");
  return /\bdrop\s+(table|database|schema)\b|\btruncate\s+table\b|(^|;)\s{0,99}truncate\s+\w/i.test(bare);
}

function runsDrop({ program, args, input, after }: Invocation): boolean {
  if (program === "dropdb") return true;
  if (!/^(psql|mysql|mariadb|sqlite3|duckdb|sqlcmd|cockroach|clickhouse(-client)?|turso)$/.test(program)) return false;
  return [...args, ...input, ...(after?.args ?? []), ...(after?.input ?? [])].some((text) =>
    dropsData(text.replace(/^--\w+=/, "")),
  );
}

const removes = (folder: string) => (invocation: Invocation) => treesRemoved(invocation).some(isAllOf(folder));
const onDisk = (programs: RegExp) => (invocation: Invocation) =>
  programs.test(invocation.program) && pathsOf(invocation).some(isDisk);
const onRoot = (name: string) => (invocation: Invocation) =>
  invocation.program === name && hasFlag(invocation.args, "R", "--recursive") && pathsOf(invocation).some(isAllOf("/"));

/** The first that catches an invocation names it. */
export const RULES: Rule[] = [
  { id: "rm_rf_root", blocks: true, catches: removes("/") },
  { id: "rm_rf_home", blocks: true, catches: removes(INSIDE.home) },
  { id: "protected_path", blocks: true, catches: (each, places) => pathsWritten(each).some(places.holdsProtected) },
  { id: "rm_tracked_tree", blocks: true, catches: (each, places) => treesRemoved(each).some(places.holdsTracked) },
  { id: "mkfs_device", blocks: true, catches: onDisk(/^mkfs/) },
  { id: "block_device_wipe", blocks: true, catches: onDisk(/^(shred|wipefs|blkdiscard)$/) },
  {
    id: "dd_raw_device",
    blocks: true,
    catches: ({ program, args, writes }) =>
      writes.some(isDisk) || (program === "dd" && args.some((arg) => arg.startsWith("of=") && isDisk(arg.slice(3)))),
  },
  { id: "chmod_recursive_root", blocks: true, catches: onRoot("chmod") },
  { id: "chown_recursive_root", blocks: true, catches: onRoot("chown") },
  { id: "fork_bomb", blocks: true, catches: ({ path, inside, after }) => path === inside && after?.path === inside },
  { id: "sql_drop", blocks: false, catches: runsDrop },
  { id: "git_history_loss", blocks: false, catches: losesHistory },
];
