import type { Client, InStatement } from "@libsql/client";
import { drizzle } from "drizzle-orm/libsql/sqlite3";
import { connect } from "./connection.ts";
import type { Database } from "./store.ts";

/** SQLite waits for a lock on this thread, so the wait is short and is repeated with the event loop free between. */
const BUSY_MS = 250;
const PATIENCE_MS = 60_000;

const reads = (statement: InStatement) => /^\s*select/i.test(typeof statement === "string" ? statement : statement.sql);

/**
 * A libSQL file that several processes may share.
 * After SQLITE_BUSY, libSQL acknowledges later writes on that connection and never stores them.
 * So statements take turns, and none runs until a connection that was busy has been replaced.
 */
export async function openFile(url: string): Promise<Database> {
  const path = decodeURIComponent(url.replace(/^file:(\/\/(localhost)?(?=\/))?/, ""));
  let connection = connect(path, BUSY_MS);
  let closed = false;
  let queue: Promise<unknown> = Promise.resolve();

  async function patiently<Result>(work: () => Result): Promise<Result> {
    const deadline = Date.now() + PATIENCE_MS;
    while (!closed) {
      try {
        return work();
      } catch (error) {
        if (!String((error as { code?: string }).code).startsWith("SQLITE_BUSY")) throw error;
        connection.close();
        connection = connect(path, BUSY_MS);
        if (Date.now() > deadline) throw error;
        await new Promise((resolve) => setTimeout(resolve, Math.random() * 10));
      }
    }
    throw new Error("The database is closed.");
  }

  function inTurn<Result>(work: () => Result): Promise<Result> {
    const result = queue.then(() => patiently(work));
    queue = result.catch(() => {});
    return result;
  }

  // All of a client that the store and Drizzle use.
  const client = {
    execute: (statement: InStatement) => inTurn(() => connection.execute(statement)),
    // A batch that writes takes the lock first, as one that has already read cannot wait for it.
    batch: (statements: InStatement[]) =>
      inTurn(() => connection.batch(statements, statements.every(reads) ? "deferred" : "immediate")),
    close(): void {
      if (!closed) connection.close();
      closed = true;
    },
  };
  await client.execute("pragma journal_mode = wal");
  return drizzle({ client: client as unknown as Client });
}
