import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { project } from "../support/cli.ts";
import { until } from "../support/wait.ts";

export const sh = (script, more = {}) => ({ type: "process", path: "sh", arguments: ["-c", script], ...more });
export const python = (module, func, args = {}, more = {}) => ({
  type: "python",
  module,
  func,
  arguments: args,
  ...more,
});
export const action = (name, provider, more = {}) => ({ type: "action", name, provider, ...more });
export const probe = (name, provider, tolerance = 0, more = {}) => ({
  type: "probe",
  name,
  provider,
  tolerance,
  ...more,
});
export const control = (name, module, args = {}, more = {}) => ({
  name,
  provider: { type: "python", module, arguments: args },
  ...more,
});
export const hypothesis = (...probes) => ({ "steady-state-hypothesis": { title: "It is healthy", probes } });
export const safeguards = (...probes) => control("guards", "chaosaddons.controls.safeguards", { probes });

export const INJECT = action("inject", sh(": > outage"));
export const RESTORE = action("restore", sh("rm -f outage; echo restored >> undone"));
export const HEALTHY = probe("healthy", sh("test ! -e outage"));
export const HOLD = action("hold", sh(": > holding; exec sleep 100"));

/** An experiment that passes, with some of its parts replaced. */
export const experiment = (parts = {}) => ({
  title: "An outage",
  description: "A file stands for the fault.",
  ...hypothesis(probe("up", sh("true"))),
  method: [INJECT],
  rollbacks: [RESTORE],
  ...parts,
});

export const codes = ({ warnings }) => warnings.map(({ code }) => code);

/** A project that holds `e.json`. Its HOME is its own, so that no real settings file is read. */
export function lab(parts, files = {}, env = {}) {
  const folder = project({ "e.json": experiment(parts), ...files }, env);
  const read = (name) => readFileSync(join(folder.dir, name), "utf8");
  const has = (name) => existsSync(join(folder.dir, name));
  const begin = (args = [], extra = {}) =>
    folder.start(["run", "e.json", "--output", "agent", ...args], { HOME: folder.dir, ...extra });
  return {
    ...folder,
    read,
    has,
    begin,
    appears: (name) => until(() => has(name)),
    journal: () => JSON.parse(read("journal.json")),
    lines: (name) => read(name).trim().split("\n"),
    /** Runs it, and gives the report. */
    async go(args, extra) {
      const { json, code } = await begin(args, extra).done;
      if (code !== json.exit_code) throw new Error(`It exited with ${code}, and reported ${json.exit_code}.`);
      return json;
    },
    /** Every byte that Shakedown has stored. */
    stored: () =>
      readdirSync(folder.home, { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map((entry) => readFileSync(join(entry.parentPath, entry.name), "latin1"))
        .join(""),
  };
}
