import { type Failure, Refusal } from "../core/errors.ts";

/** Reaches the control plane as the caller, whose role decides what each tool may do. */
export type ApiFetch = (path: string, init?: RequestInit) => Promise<Response> | Response;

interface Problem {
  detail?: string;
  error?: Failure;
  exit_code?: number;
  fields?: Record<string, unknown>;
}

/** GETs, or POSTs `body`. */
export async function ask<Reply>(fetch: ApiFetch, path: string, body?: object): Promise<Reply> {
  const init = body && { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  return replyOf(await fetch(path, init));
}

/** A reply's JSON. A refusal is thrown with its gate's code. */
export async function replyOf<Reply>(reply: Response): Promise<Reply> {
  if (reply.ok) return (await reply.json()) as Reply;
  const problem = (await reply.json().catch(() => ({}))) as Problem;
  const message = problem.detail ?? `The server answered with status ${reply.status}.`;
  const failure = problem.error ?? { stage: "request", type: "refused", message };
  throw new Refusal({ ...failure, exitCode: problem.exit_code, fields: problem.fields });
}
