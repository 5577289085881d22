import type { Client, InStatement } from "@libsql/client";
import { LibSQLDatabase } from "drizzle-orm/libsql/driver-core";
import { LibSQLSession } from "drizzle-orm/libsql/session";
import { SQLiteAsyncDialect } from "drizzle-orm/sqlite-core";
import { connect, type Driver } from "./connection.ts";
import type { Database } from "./store.ts";

/** SQLite may wait for a lock on this thread, so the wait is short and is repeated with the event loop free between. */
const BUSY_MS = 250;
const PATIENCE_MS = 60_000;

const textOf = (statement: InStatement) => (typeof statement === "string" ? statement : statement.sql);
const reads = (statement: InStatement) => /^\s*select/i.test(textOf(statement));
const writes = (statement: InStatement) => /^\s*(insert|update|delete)/i.test(textOf(statement));

export interface FileOptions {
  /**
   * Waits for the disk on another thread, at some cost to each statement. A process that also runs a study needs this:
   * a slow commit would stall its proxy and load, and be measured as the service's latency.
   */
  offThread?: boolean;
}

/**
 * A libSQL file that several processes may share.
 * After SQLITE_BUSY, libSQL acknowledges later writes on that connection and never stores them.
 * So statements take turns, and none runs until a connection that was busy has been replaced.
 */
export async function openFile(url: string, { offThread }: FileOptions = {}): Promise<Database> {
  const path = decodeURIComponent(url.replace(/^file:(\/\/(localhost)?(?=\/))?/, ""));
  const driver: Driver = (await (offThread ? import("libsql/promise") : import("libsql"))).default;
  let connection = connect(driver, path, BUSY_MS);
  let closed = false;
  let queue: Promise<unknown> = Promise.resolve();

  async function patiently<Result>(work: () => Promise<Result>): Promise<Result> {
    const deadline = Date.now() + PATIENCE_MS;
    while (!closed) {
      try {
        return await work();
      } catch (error) {
        if (!String((error as { code?: string }).code).startsWith("SQLITE_BUSY")) throw error;
        connection.close();
        connection = connect(driver, path, BUSY_MS);
        if (Date.now() > deadline) throw error;
        await new Promise((resolve) => setTimeout(resolve, Math.random() * 10));
      }
    }
    throw new Error("The database is closed.");
  }

  function inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = queue.then(() => patiently(work));
    queue = result.catch(() => {});
    return result;
  }

  // All of a client that the store and Drizzle use.
  const client = {
    execute: (statement: InStatement) =>
      // Only an explicit commit leaves the thread.
      inTurn(async () =>
        offThread && writes(statement)
          ? (await connection.batch([statement], "immediate"))[0]
          : connection.execute(statement),
      ),
    // A batch that writes takes the lock first, as one that has already read cannot wait for it.
    batch: (statements: InStatement[]) =>
      inTurn(() => connection.batch(statements, statements.every(reads) ? "deferred" : "immediate")),
    async close(): Promise<void> {
      if (closed) return;
      closed = true;
      await queue;
      connection.close();
    },
  };
  await client.execute("pragma journal_mode = wal");
  // Drizzle's own `drizzle()` would load the other driver too.
  const [$client, dialect] = [client as unknown as Client, new SQLiteAsyncDialect()];
  const session = new LibSQLSession<Record<string, never>, never>($client, dialect, undefined, {}, undefined);
  return Object.assign(new LibSQLDatabase("async", dialect, session, undefined), { $client });
}
