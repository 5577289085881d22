import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The smallest real study: its fault is a file, and `undone` gains a line each time that it is removed. */
export const switchStudy = (overrides = {}) => ({
  name: "switch",
  signals: { up: { command: "echo 1" } },
  interval: "100ms",
  steady_state: ["up == 1"],
  faults: [{ type: "command", run: "touch fault", undo: "rm -f fault; echo undone >> undone" }],
  windows: { warmup: "0s", baseline: "200ms", inject: "1500ms", recovery: "1500ms" },
  ...overrides,
});

/** Stays in its inject window until it is stopped. */
export const heldStudy = (overrides = {}) =>
  switchStudy({ windows: { warmup: "0s", baseline: "200ms", inject: "5m", recovery: "1s" }, ...overrides });

/** Deviates: its signal is down while the fault is on. */
export const brokenStudy = () => switchStudy({ signals: { up: { command: "test -e fault; echo $?" } } });

/** A file's text, or null. */
export const textOf = ({ dir }, name) => (existsSync(join(dir, name)) ? readFileSync(join(dir, name), "utf8") : null);
