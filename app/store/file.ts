import type { InStatement } from "@libsql/client";
import { createClient } from "@libsql/client/sqlite3";
import { drizzle } from "drizzle-orm/libsql/sqlite3";
import type { Database } from "./store.ts";

/** SQLite waits for a lock on this thread, so the wait is short and is repeated with the event loop free between. */
const BUSY_MS = 250;
const PATIENCE_MS = 60_000;

const reads = (statement: InStatement | [string, unknown?]) =>
  /^\s*select/i.test(typeof statement === "string" ? statement : "sql" in statement ? statement.sql : statement[0]);

/**
 * A libSQL file that several processes may share.
 * After SQLITE_BUSY, @libsql/client acknowledges later writes on that connection and never stores them.
 * So statements take turns, and none runs until a connection that was busy has been replaced.
 */
export async function openFile(url: string): Promise<Database> {
  const client = createClient({ url, concurrency: 1, timeout: BUSY_MS });
  let queue: Promise<unknown> = Promise.resolve();

  async function patiently<Result>(work: () => Promise<Result>): Promise<Result> {
    const deadline = Date.now() + PATIENCE_MS;
    for (;;) {
      try {
        return await work();
      } catch (error) {
        if (!String((error as { code?: string }).code).startsWith("SQLITE_BUSY")) throw error;
        await client.reconnect();
        if (Date.now() > deadline) throw error;
        await new Promise((resolve) => setTimeout(resolve, Math.random() * 10));
      }
    }
  }

  function inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = queue.then(() => patiently(work));
    queue = result.catch(() => {});
    return result;
  }

  const [execute, batch] = [client.execute.bind(client), client.batch.bind(client)];
  client.execute = (statement: InStatement) => inTurn(() => execute(statement));
  // A batch that writes takes the lock first, as one that has already read cannot wait for it.
  client.batch = (statements) => inTurn(() => batch(statements, statements.every(reads) ? "deferred" : "write"));
  await client.execute("pragma journal_mode = wal");
  return drizzle({ client });
}
