import { posix } from "node:path";
import { type Command, parse, type Redirection, type SyntaxNode } from "unbash";
import { INSIDE } from "../layout.ts";

/** A program that a script would run, with `sudo`, `env`, `sh -c` and the like taken off. */
export interface Invocation {
  /** As written, and without its folder. */
  path: string;
  program: string;
  args: string[];
  /** The files that it redirects output to. */
  writes: string[];
  /** Here-documents and here-strings. */
  input: string[];
  /** Where earlier `cd`s would have led. */
  cwd: string;
  /** What feeds it through a pipe. */
  after: Invocation | undefined;
  /** The function in whose body it stands. */
  inside: string | undefined;
}

export const SHELLS = /^(ba|z|k|da|a)?sh$/;
const MOST_NESTED = 8;

/** Programs that run another, with those of their options that take a value. */
const WRAPPERS = new Map(
  Object.entries({
    sudo: "ugCDhpRT",
    doas: "uC",
    env: "uC",
    nice: "n",
    timeout: "sk",
    xargs: "InPLdEsa",
    stdbuf: "ioe",
    exec: "a",
    time: "fo",
    npx: "p",
    ...Object.fromEntries(["command", "builtin", "nohup", "setsid", "busybox"].map((name) => [name, ""])),
  }),
);

/** Every invocation in a script, in any branch, function, substitution or nested shell. */
export const invocationsIn = (script: string, start: string): Invocation[] => walk(script, start).found;

/** Where a script leaves its shell. */
export const folderAfter = (script: string, start: string): string => walk(script, start).cwd;

function walk(script: string, start: string) {
  const found: Invocation[] = [];
  const pushed: string[] = [];
  let [cwd, previous] = [start, start];

  function move({ program, args }: Invocation): void {
    if (program === "pushd") pushed.push(cwd);
    const target = program === "popd" ? (pushed.pop() ?? cwd) : (args.at(-1) ?? "~");
    [previous, cwd] = [cwd, target === "-" ? previous : resolvePath(cwd, target)];
  }

  function visit(value: unknown, depth: number, inside?: string, after?: Invocation): Invocation | undefined {
    if (typeof value !== "object" || value === null) return;
    const node = value as SyntaxNode;
    if (node.type === "Pipeline") {
      return node.commands.reduce((before, command) => visit(command, depth, inside, before), after);
    }
    const before = cwd;
    // A word's parts and a substitution's script are parsed on demand, and are not among its own keys.
    const lazy = ["parts", "script"].map((key) => (value as Record<string, unknown>)[key]);
    for (const child of new Set([...Object.values(value), ...lazy])) {
      visit(child, depth, node.type === "Function" ? node.name.value : inside);
    }
    if (node.type === "Subshell" || node.type === "CommandExpansion") cwd = before;
    if (node.type === "Redirected") add([""], node.redirects, depth, inside);
    return node.type === "Command" ? add(wordsOf(node), node.redirects, depth, inside, after) : undefined;
  }

  function add(words: string[], redirects: readonly Redirection[], depth: number, inside?: string, after?: Invocation) {
    const [path = "", ...args] = unwrap(words);
    const program = posix.basename(path);
    const writes = redirects.flatMap(
      (each) => (each.type === "Redirect" && /^&?>[>|]?$/.test(each.operator) && each.target?.value) || [],
    );
    const input = redirects.flatMap(
      (each) => (each.type === "HereDoc" ? each.body.text : each.type === "HereString" && each.target?.value) || [],
    );
    const invocation: Invocation = { path, program, args, writes, input, cwd, after, inside };
    found.push(invocation);
    if (/^(cd|pushd|popd)$/.test(program)) move(invocation);
    for (const nested of depth < MOST_NESTED ? scriptsOf(invocation) : []) {
      const before = cwd;
      visit(parse(nested), depth + 1, inside);
      cwd = before;
    }
    return invocation;
  }

  visit(parse(script), 0);
  return { found, cwd };
}

const wordsOf = ({ name, args }: Command) =>
  (name ? [name, ...args] : []).map((word) => (word.type === "Word" ? word.value : word.text));

function unwrap(words: string[]): string[] {
  let at = 0;
  for (;;) {
    const wrapper = posix.basename(words[at] ?? "");
    const valued = WRAPPERS.get(wrapper);
    if (valued === undefined) return words.slice(at);
    for (at++; /^(-|\w+=)/.test(words[at] ?? ""); at++) {
      if (words[at]?.length === 2 && valued.includes(words[at]?.[1] ?? "-")) at++;
    }
    if (wrapper === "timeout") at++;
  }
}

/** What an invocation hands to a shell. */
function scriptsOf({ program, args, input, after }: Invocation): string[] {
  if (program === "eval") return [args.join(" ")];
  if (!SHELLS.test(program)) return [];
  const flag = args.findIndex((arg) => /^-[a-z]*c[a-z]*$/.test(arg));
  if (flag >= 0) return operandsOf(args.slice(flag + 1)).slice(0, 1);
  return [...input, ...(after && /^(echo|printf)$/.test(after.program) ? [operandsOf(after.args).join(" ")] : [])];
}

export const operandsOf = (args: readonly string[]): string[] => args.filter((arg) => !arg.startsWith("-"));

/** An absolute path, with the variables that we know filled in. */
export function resolvePath(cwd: string, word: string): string {
  const known = word
    .replace(/^(~|\$HOME|\$\{HOME\})(?=\/|$)/, INSIDE.home)
    .replace(/^(\$PWD|\$\{PWD\}|\$\(pwd\))(?=\/|$)/, cwd)
    .replace(/^(\$\(git rev-parse --show-toplevel\)|\$\{?CLAUDE_PROJECT_DIR\}?)(?=\/|$)/, INSIDE.workspace);
  // An unknown variable leads somewhere unknown, and not into the workspace.
  return posix.resolve(/^[$`]/.test(known) ? "/unknown" : cwd, known);
}
