import type { CallToolResult, ToolAnnotations } from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod";
import { GATE, messageOf, Refusal } from "../core/errors.ts";

export interface Tool {
  name: string;
  description: string;
  annotations: ToolAnnotations;
  input: z.ZodObject;
  /** Its input has been checked against `input`. */
  call(input: unknown, signal: AbortSignal): Promise<CallToolResult>;
}

const EFFECTS = {
  reads: { readOnlyHint: true },
  records: { readOnlyHint: false, destructiveHint: false },
  disturbs: { readOnlyHint: false, destructiveHint: true },
} satisfies Record<string, ToolAnnotations>;

// Ids go into paths, so nothing else may pass for one.
export const StudyId = z.string().regex(/^st_\w+$/, "expected a study id, st_...");
export const RunId = z.string().regex(/^run_\w+$/, "expected a run id, run_...");
export const AnyId = z
  .string()
  .regex(/^(st|run)_\w+$/, "expected a study id (st_...) or a run id (run_...)")
  .describe("A run id or a study id");
export const Vars = z.record(z.string(), z.string()).optional().describe("Values for the file's variables");
export const Seed = z.int().min(0).max(0xffffffff).optional().describe("Repeats an earlier run's random draws");

export const ASK_A_PERSON =
  "Approval is a person's decision. Show them the plan and the study id, and wait; never approve it yourself.";

function result(value: object, isError = false): CallToolResult {
  return { content: [{ type: "text", text: JSON.stringify(value) }], structuredContent: { ...value }, isError };
}

function failed(error: unknown): CallToolResult {
  const refusal =
    error instanceof Refusal
      ? error
      : new Refusal({ stage: "run", type: "unexpected-error", message: messageOf(error) });
  const { fields, failure, exitCode } = refusal;
  const unapproved = exitCode === GATE.consent;
  // The gate's advice on how to approve is meant for a person.
  const message = unapproved ? failure.message.replace(/ [^.]*`shakedown approve.*/s, "") : failure.message;
  const next = unapproved ? { next: ASK_A_PERSON } : {};
  return result({ ...fields, error: { ...failure, message }, exit_code: exitCode, ...next }, true);
}

/** An unknown argument is refused, so that a misspelt `dry_run` cannot start a real run. */
export function defineTool<Shape extends z.ZodRawShape>(spec: {
  name: string;
  description: string;
  effect: keyof typeof EFFECTS;
  input: Shape;
  call(input: z.output<z.ZodObject<Shape>>, signal: AbortSignal): Promise<object>;
}): Tool {
  return {
    name: spec.name,
    description: spec.description,
    annotations: EFFECTS[spec.effect],
    input: z.strictObject(spec.input),
    call: (input, signal) => spec.call(input as z.output<z.ZodObject<Shape>>, signal).then(result, failed),
  };
}
