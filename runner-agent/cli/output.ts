import { plain } from "../../app/report/terminal.ts";
import type { Output } from "./command.ts";

const CLEAR_LINE = "\r\x1b[2K";

export function createOutput(agent: boolean): Output {
  const { stdout, stderr } = process;
  const live = stderr.isTTY && process.env.TERM !== "dumb";
  let showing = false;
  const clear = () => {
    if (showing) stderr.write(CLEAR_LINE);
    showing = false;
  };
  return {
    agent,
    result(json, text) {
      clear();
      if (agent) stdout.write(`${JSON.stringify(json, null, 2)}\n`);
      else if (text) stdout.write(text.endsWith("\n") ? text : `${text}\n`);
    },
    say(line, { transient = false, detail = false } = {}) {
      if (detail || (transient && !live)) return;
      clear();
      const safe = line.split("\n").map(plain);
      // A line that wrapped could not be erased.
      stderr.write(transient ? safe.join(" ").slice(0, (stderr.columns || 80) - 1) : `${safe.join("\n")}\n`);
      showing = transient;
    },
  };
}

/** How text for stdout is drawn. */
export function screen(): { color: boolean; width: number } {
  const { stdout } = process;
  return { color: stdout.isTTY === true && stdout.hasColors(), width: stdout.columns || 100 };
}
