import type { Client } from "@libsql/client";
import type { LibSQLDatabase } from "drizzle-orm/libsql";
import { Refusal } from "../core/errors.ts";
import type { Role } from "./schema.ts";
import type { Signals } from "./signals.ts";

export type Database = LibSQLDatabase & { $client: Client };

export interface Store {
  db: LibSQLDatabase;
  client: Client;
  signals: Signals;
  /** In the CLI's own process, where the user at the keyboard is author, approver and runner at once. */
  local: boolean;
  /** How many overdue runs one request may close. Each takes several subrequests on Workers. */
  settleAtOnce: number;
}

/** The store as one request meets it. */
export interface Call extends Store {
  actor: { name: string; role: Role };
  /** From `Idempotency-Key`. `done` means that its write has been made before. */
  request?: { key: string; hash: string; done: boolean };
}

export function storeOf(db: Database, signals: Signals, { local = false, settleAtOnce = 100 } = {}): Store {
  return { db, client: db.$client, signals, local, settleAtOnce };
}

/** A refusal that knows its HTTP status. */
export class Denial extends Refusal {
  constructor(
    readonly status: 400 | 401 | 403 | 404 | 409 | 413 | 422 | 429 | 503,
    type: string,
    message: string,
    more: { stage?: string; exitCode?: number; fields?: Record<string, unknown> } = {},
  ) {
    super({ stage: "request", type, message, ...more });
  }
}

export function notFound(what: string, id: string, command = "list"): Denial {
  return new Denial(404, "not-found", `There is no ${what} ${id} here. \`shakedown ${command}\` shows what there is.`);
}

/** A request that is sent twice gets the same id, and so finds what it made the first time. */
export function newId(prefix: string, call?: Call): string {
  const digits = call?.request?.key ?? crypto.randomUUID().split("-").reverse().join("");
  return `${prefix}_${digits.slice(0, 16)}`;
}
