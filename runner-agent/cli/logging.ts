import { openSync, writeFileSync } from "node:fs";
import { messageOf } from "../../app/core/errors.ts";
import { plain } from "../../app/report/terminal.ts";
import type { Flags } from "../engines/engine.ts";
import type { Output } from "./command.ts";
import { usage } from "./failure.ts";

const LEVELS = ["debug", "info", "warning", "error"];

function openLog(path: string): number {
  try {
    return openSync(path, "a");
  } catch (error) {
    throw usage(`The log file cannot be opened: ${messageOf(error)}. Name another --log-file.`);
  }
}

/** Applies `--verbose`, `--log-format` and `--log-file` to all that is said on stderr. */
export function withLogging(out: Output, { verbose, logFormat, logFile, logFileLevel = "debug" }: Flags): Output {
  let file = typeof logFile === "string" ? openLog(logFile) : null;

  function keep(level: string, message: string): void {
    if (file === null || LEVELS.indexOf(level) < LEVELS.indexOf(String(logFileLevel))) return;
    const text = message.split("\n").map(plain).join("\n");
    try {
      writeFileSync(file, `[${new Date().toISOString()} ${level.toUpperCase()}] ${text}\n`);
    } catch (error) {
      // A disk that the method filled must not break off the run.
      file = null;
      say(`warning: the log file is cut short: ${messageOf(error)}`);
    }
  }

  function say(line: string, { transient = false, detail = false } = {}): void {
    const [, named, message = line] = /^(warning|error): (.*)$/s.exec(line) ?? [];
    const level = transient || detail ? "debug" : (named ?? "info");
    keep(level, message);
    const shown = level !== "debug" || verbose;
    if (logFormat !== "json") out.say(line, shown ? {} : { transient, detail });
    else if (shown)
      out.say(JSON.stringify({ timestamp: new Date().toISOString(), levelname: level.toUpperCase(), message }));
  }

  return {
    agent: out.agent,
    say,
    result(json, text) {
      const ending = (json as { verdict?: string } | null)?.verdict ?? text;
      if (ending) keep("info", ending);
      out.result(json, text);
    },
  };
}
