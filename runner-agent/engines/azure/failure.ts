import { messageOf, Refusal } from "../../../app/core/errors.ts";
import { among } from "../../../app/core/kinds/azure/resource-id.ts";
import type { Reply } from "./transport.ts";
import { Failure } from "./wire.ts";

const FAILED = ["Failed", "Canceled", "Cancelled"];
// A validation ends on words of its own, at which a generic poller would never stop.
const ENDED = [
  "Succeeded",
  "PartiallySucceeded",
  "RequiresAttention",
  "NoResolvedResources",
  "WhatIfCompleted",
  ...FAILED,
];

export const hasEnded = (state: string | null | undefined): boolean => among(state, ENDED);
export const hasFailed = (state: string | null | undefined): boolean => among(state, FAILED);

/** Azure's own answer that something failed. */
export class AzureError extends Error {
  readonly status: number;
  readonly code: string | null;

  constructor(kind: string, { status, body }: Reply) {
    const { code = null, message } = Failure.safeParse(body).data?.error ?? {};
    const said = message ?? (typeof body === "string" ? body : "");
    super(
      `Azure answered ${kind} with ${[status, code].filter(Boolean).join(" ")}${said ? `: ${said.slice(0, 1000)}` : "."}`,
    );
    this.status = status;
    this.code = code;
  }
}

/** For `catch`: only a 404 shows that something is not there. */
export function ifAbsent(error: unknown): null {
  if (error instanceof AzureError && error.status === 404) return null;
  throw error;
}

/** For `catch`: it is not there, or not ours to read. */
export const ifOutOfReach = (error: unknown): null =>
  error instanceof AzureError && error.status === 403 ? null : ifAbsent(error);

/** For `catch`: keeps a failure as a value, but lets a pause or a missing credential through. */
export function unlessRefusal(error: unknown): Error {
  if (error instanceof Refusal) throw error;
  return error instanceof Error ? error : new Error(messageOf(error));
}

/** For `catch`, where a record is welcome but not needed. */
export const noRecord = (error: unknown): null => unlessRefusal(error) && null;

/** Turns whatever goes wrong in `job` into the refusal that `refuse` makes of it. */
export async function refusing<T>(refuse: (message: string) => Refusal, job: () => Promise<T>): Promise<T> {
  try {
    return await job();
  } catch (error) {
    throw refuse(messageOf(unlessRefusal(error)));
  }
}
