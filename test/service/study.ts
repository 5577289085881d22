import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { project } from "../support/cli.ts";
import { until } from "../support/wait.ts";
import { PROGRAMS, shopStudy } from "./shop.ts";

export function alive(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** A project with the shop and its study, `study.json`. */
export function shop(changes = {}, files = {}, env = {}) {
  const folder = project({ ...PROGRAMS, "study.json": shopStudy(changes), ...files }, env);
  const read = (name) => (existsSync(join(folder.dir, name)) ? readFileSync(join(folder.dir, name), "utf8") : "");
  const lines = (name) => read(name).split("\n").slice(0, -1);
  const events = () => lines("events.ndjson").map((line) => JSON.parse(line));
  const pids = () => lines("started.log").map((line) => Number.parseInt(line, 10));
  return {
    ...folder,
    read,
    lines,
    events,
    pids,
    begin: (verb = "run") => folder.start([verb, "study.json", "--output", "agent", "--events-file", "events.ndjson"]),
    reached: (type, where = () => true) =>
      until(() => events().find((event) => event.type === type && where(event.data))),
    expectNothingRunning: () => expect(pids().filter(alive)).toEqual([]),
  };
}

/** A starved load generator makes a window undecided, and says so. Such a run tells nothing of the code under test. */
export const starved = ({ warnings }) => warnings.some(({ code }) => code === "load-fell-behind");

/** Runs the shop's study to its report, and checks that nothing is left running. */
export async function study(changes = {}, { files = {}, env = {}, verb = "run" } = {}) {
  for (let attempt = 1; ; attempt++) {
    const folder = shop(changes, files, env);
    const { code, json: report, stderr } = await folder.begin(verb).done;
    folder.expectNothingRunning();
    expect(code, stderr).toBe(report.exit_code);
    if (attempt === 5 || !starved(report)) return { ...folder, report, stderr };
  }
}
