import { messageOf, Refusal } from "../../app/core/errors.ts";
import { refusalReport } from "../../app/core/report.ts";
import type { Output } from "./command.ts";

export const usage = (message: string) => new Refusal({ stage: "usage", type: "bad-arguments", message });

export function asRefusal(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  if (process.env.SHAKEDOWN_DEBUG) console.error(error);
  return new Refusal({ stage: "run", type: "unexpected-error", message: messageOf(error) });
}

/** An agent gets an error report on stdout; a person, the message on stderr. Returns the exit code. */
export function printFailure(error: unknown, out: Output, file?: string): number {
  const refusal = asRefusal(error);
  out.say(describeFailure(refusal, file));
  out.result(refusalReport(refusal), "");
  return refusal.exitCode;
}

/** In the form that editors and terminals make a link of. */
export function describeFailure({ failure: { line, column, message } }: Refusal, file?: string): string {
  if (line === undefined) return `error: ${message}`;
  return `error: ${file ? `${file}:${line}:${column}` : `line ${line}, column ${column}`}: ${message}`;
}
