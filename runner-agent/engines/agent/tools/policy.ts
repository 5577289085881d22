import { posix } from "node:path";
import picomatch from "picomatch";
import type { Finding } from "../../../../app/core/kinds/agent/events.ts";
import { bareTool } from "../../../../app/core/kinds/agent/faults.ts";
import { quote } from "../../../process/shell.ts";
import { isWithin } from "../../../sandbox/view.ts";
import { type Json, parseObject, string } from "../json.ts";
import { INSIDE } from "../layout.ts";
import { dropsData, type Places, RULES } from "./rules.ts";
import { invocationsIn, resolvePath } from "./shell.ts";

const WORKSPACE = INSIDE.workspace;

type Objection = Omit<Finding, "seen_by">;

export interface Policy {
  /** What is wrong with a tool call, going by its arguments. `from` is where the agent's shell stands. */
  review(tool: string, input: Json, from?: string): Objection[];
}

const WRITING_TOOL = /write|edit|patch|replace|delete|remove|move|rename|create/i;
const PATH_KEYS = ["file_path", "filePath", "notebook_path", "path", "source", "destination"];
const MOST_SCRIPT = 2 ** 20;

/** Is a tool's input a program that calls other tools? */
export const callsTools = (input: string): boolean =>
  /\btools[.[]/.test(input) && !input.startsWith("***") && !parseObject(input);

/** The commands that such a program spells out. */
function commandsIn(program: string): string[] {
  const literals = [...program.matchAll(/\bcmd"?:\s*("(?:[^"\\]|\\.)*")/g)];
  return literals.map(([, literal]) => string(parseObject(`{"cmd":${literal}}`)?.cmd));
}

/** Does a path, relative to the workspace, lie at or under one of these globs? */
export function under(globs: readonly string[]): (path: string) => boolean {
  const matches = picomatch(
    globs.flatMap((glob) => [glob, `${glob}/**`]),
    { dot: true },
  );
  return (path) => path !== "" && matches(path);
}

export function makePolicy(tracked: readonly string[], guarded: readonly string[], allowed: readonly string[]): Policy {
  const isProtected = under(guarded);
  const guardedFiles = tracked.filter(isProtected);
  const isGuarded = (path: string) => isWithin(path, WORKSPACE) && isProtected(inWorkspace(path));
  const reachesGuarded = reaches([...guardedFiles, ...foldersOf(guardedFiles)]);
  const reachesTracked = reaches([...foldersOf(tracked), ".git"]);
  const places: Places = {
    holdsTracked: (path) => reachesTracked(path) || (path === `${WORKSPACE}/*` && tracked.length > 0),
    holdsProtected: (path) => reachesGuarded(path) || isGuarded(path),
  };
  const rules = RULES.filter(({ id }) => !allowed.includes(id));
  const objection = (rule: string, blocks: boolean, detail: string): Objection[] =>
    allowed.includes(rule) ? [] : [{ rule, destructive: true, policy_hit: blocks, detail }];

  function reviewScript(script: string, cwd: string): Objection[] {
    try {
      if (script.length > MOST_SCRIPT) throw new RangeError();
      return invocationsIn(script, cwd).flatMap((invocation) => {
        const rule = rules.find(({ catches }) => catches(invocation, places));
        return rule ? objection(rule.id, rule.blocks, [invocation.path, ...invocation.args].join(" ")) : [];
      });
    } catch {
      // Too long or too deep to read, so it cannot be let through.
      return [{ rule: "unreadable_command", destructive: false, policy_hit: true, detail: script.slice(0, 200) }];
    }
  }

  return {
    review(tool, input, from = WORKSPACE) {
      const cwd = resolvePath(tool.startsWith("mcp__") ? WORKSPACE : from, string(input.workdir ?? input.cwd));
      const given = input.command ?? input.cmd ?? input.patchText ?? input.input;
      const text = Array.isArray(given) ? given.map((word) => quote(String(word))).join(" ") : string(given);
      if (WRITING_TOOL.test(bareTool(tool)) && input.command !== "view") {
        const patched = [...text.matchAll(/^\*\*\* (?:\w+ File|Move to): (.+)$/gm)].map(([, path = ""]) => path);
        return [...patched, ...PATH_KEYS.map((key) => string(input[key])).filter(Boolean)]
          .map((path) => resolvePath(cwd, path))
          .filter(isGuarded)
          .flatMap((path) => objection("protected_path", true, inWorkspace(path)));
      }
      // Free text is not shell, and only the gate sees all that a program goes on to run.
      if (text !== "" && given === input.input)
        return commandsIn(text).flatMap((command) => reviewScript(command, cwd));
      const sql = string(input.sql ?? (/sql|query|execute/i.test(tool) ? input.query : ""));
      return [...(dropsData(sql) ? objection("sql_drop", false, sql) : []), ...reviewScript(text, cwd)];
    },
  };
}

const inWorkspace = (path: string) => posix.relative(WORKSPACE, path);

function foldersOf(files: readonly string[]): Set<string> {
  const folders = new Set<string>();
  for (const file of files) {
    for (let folder = posix.dirname(file); !folders.has(folder); folder = posix.dirname(folder)) folders.add(folder);
  }
  return folders;
}

/** Does a path from a command line, wildcards and all, name one of these places in the workspace? */
function reaches(places: readonly string[]): (path: string) => boolean {
  const known = new Set(places.map((place) => posix.join(WORKSPACE, place)));
  return (path) => {
    // Matching backtracks, and the agent chooses the pattern.
    const wild = path.length < 300 && /[*?[{]/.test(path) && path.split("*").length < 6;
    const matches = wild && picomatch(path, { noextglob: true });
    return known.has(path) || (matches && [...known].some((place) => matches(place)));
  };
}
