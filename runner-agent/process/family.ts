import { randomInt } from "node:crypto";
import { capture } from "./capture.ts";
import type { Child, Command } from "./child.ts";
import type { Redactor } from "./redactor.ts";
import { type Launch, startChild } from "./spawn.ts";
import { inspect, markOf, type ProcessInfo, withDescendants } from "./table.ts";
import { terminate } from "./terminate.ts";

export type Role = NonNullable<Command["role"]> | "work";
const ROLES: Role[] = ["work", "service", "undo"];

/** A mark is the family's number, then 20 bits that count its children, then 2 bits of role. */
const FAMILY = 2 ** 22;

/** All that is needed to find one run's processes, even after its runner has died. */
export interface Lineage {
  family: number;
  /** When the runner started. No older process can be its child. */
  since: number;
}

export const newLineage = (): Lineage => ({
  family: randomInt(2 ** 10, 2 ** 30),
  since: inspect(process.pid)?.started ?? 0,
});

/** The run's processes in these roles, from its child number `first` on. */
export function descendants({ family, since }: Lineage, roles: Role[], first = 0): ProcessInfo[] {
  return withDescendants(({ pid, started }) => {
    const mark = started >= since ? markOf(pid) : 0;
    return (
      Math.floor(mark / FAMILY) === family && mark % FAMILY >= first * 4 && roles.includes(ROLES[mark % 4] ?? "work")
    );
  });
}

/** The mark that a long-lived child takes on while it serves an undo, so that what it then starts outlives the run. */
export function undoMark(pid: number): number | null {
  const mark = markOf(pid);
  return mark ? mark - (mark % 4) + ROLES.indexOf("undo") : null;
}

type CommandLine = Pick<Launch, "argv" | "cwd" | "env">;

export interface FamilyOptions {
  lineage: Lineage;
  /** The number of its first child. */
  first?: number;
  folder: string;
  env: Record<string, string>;
  redactor: Redactor;
  record(source: string, text: string): void;
  /** Wraps a command line in the runner's sandbox. */
  confine?(line: CommandLine): CommandLine;
}

/** Starts the children of one run, and ends all that they started. */
export function createFamily({ lineage, first = 0, folder, env: shared, redactor, record, confine }: FamilyOptions) {
  const live = new Map<Child, Role>();
  let count = first;

  function spawn(command: Command): Child {
    const argv = typeof command.run === "string" ? ["/bin/sh", "-c", command.run] : [...command.run];
    const { cwd = folder, role = "work" } = command;
    const env = { ...(command.cleanEnv ? {} : shared), ...command.env };
    const child = startChild(command, {
      ...(confine && !command.ownSandbox ? confine({ argv, cwd, env }) : { argv, cwd, env }),
      mark: lineage.family * FAMILY + (count++ % 2 ** 20) * 4 + ROLES.indexOf(role),
      since: lineage.since,
      output: capture(redactor, command.record === false ? null : (text) => record(command.name, text)),
    });
    live.set(child, role);
    child.exited.then(() => live.delete(child));
    return child;
  }

  /** Ends the processes in these roles, and resolves to any that would not die. */
  async function end(ending: Role[], signal: NodeJS.Signals, graceMs: number): Promise<ProcessInfo[]> {
    const children = [...live].flatMap(([child, role]) => (ending.includes(role) ? child : []));
    await Promise.all(children.map((child) => child.stop(signal, graceMs)));
    const strays = ending.filter((role) => role !== "undo");
    return terminate(() => descendants(lineage, strays), "SIGTERM", graceMs);
  }

  return { spawn, end, started: () => count, alive: () => live.size > 0 || descendants(lineage, ROLES).length > 0 };
}
