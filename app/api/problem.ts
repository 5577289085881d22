import { HTTPException } from "hono/http-exception";
import * as z from "zod";
import { messageOf, Refusal } from "../core/errors.ts";
import { Denial } from "../store/store.ts";

export const Failure = z
  .object({
    stage: z.string(),
    type: z.string(),
    message: z.string(),
    line: z.int().optional(),
    column: z.int().optional(),
  })
  .meta({ id: "Failure" });

/** RFC 9457, with what a client needs to exit as the command would have. */
export const Problem = z
  .object({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    detail: z.string(),
    error: Failure,
    exit_code: z.int(),
    fields: z.record(z.string(), z.unknown()),
  })
  .meta({ id: "Problem" });

const HEADERS: Record<number, Record<string, string>> = {
  401: { "www-authenticate": "Bearer" },
  429: { "retry-after": "1" },
  503: { "retry-after": "1" },
};

function refusalOf(error: unknown, local: boolean): [status: number, Refusal] {
  if (error instanceof Refusal) return [error instanceof Denial ? error.status : 422, error];
  if (error instanceof HTTPException && error.status < 500) {
    const message = `${error.message || "The request cannot be read"}. Send JSON, as described at /docs.`;
    return [error.status, new Refusal({ stage: "request", type: "bad-request", message })];
  }
  if (!local) console.error(error);
  // A driver's message can quote the statement and its values, which only the database's owner may read.
  const cause = local ? messageOf((error as Error).cause ?? error) : "its log has the cause";
  const message = `The control plane failed: ${cause}. Try again.`;
  return [500, new Refusal({ stage: "server", type: "internal", message })];
}

export function problemOf(error: unknown, local = false): Response {
  const [status, { failure, exitCode, fields }] = refusalOf(error, local);
  const problem: z.output<typeof Problem> = {
    type: `urn:shakedown:problem:${failure.type}`,
    title: failure.type.replaceAll("-", " "),
    status,
    detail: failure.message,
    error: failure,
    exit_code: exitCode,
    fields,
  };
  const headers = { "content-type": "application/problem+json", ...HEADERS[status] };
  return new Response(JSON.stringify(problem), { status, headers });
}
