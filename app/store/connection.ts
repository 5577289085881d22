import type { InStatement, InValue, ResultSet, Row } from "@libsql/client";
import type Database from "libsql";

/** More than the control plane has, but lists of ids make a new text for each length. */
const MOST_PREPARED = 300;

type Soon<Value> = Value | Promise<Value>;

interface Statement {
  columns: Database.Statement["columns"];
  raw(): Statement;
  all(values: unknown[]): Soon<unknown[]>;
  run(values: unknown[]): { changes: number };
}

/** What `libsql` and `libsql/promise` share. The second does `exec`, and so waits for locks and disks, on another thread. */
export type Driver = new (
  path: string,
  options: { timeout: number },
) => { prepare(sql: string): Soon<Statement>; exec(sql: string): unknown; close(): unknown; inTransaction?: boolean };

interface Prepared {
  statement: Statement;
  columns: string[];
}

/** A row answers to its columns' names, and to their numbers through its prototype. */
const rowOf = (columns: string[], values: unknown[]): Row =>
  Object.setPrototypeOf(Object.fromEntries(columns.map((name, index) => [name, values[index]])), values);

const bindable = (value: InValue) => (typeof value === "boolean" ? Number(value) : value);

/**
 * One connection to a libSQL file, with the results that @libsql/client gives. That client compiles a statement each
 * time that it runs, which costs more than running one of ours, so this keeps them.
 */
export function connect(Driver: Driver, path: string, busyMs: number) {
  const db = new Driver(path, { timeout: busyMs });
  const kept = new Map<string, Prepared>();

  async function prepare(sql: string): Promise<Prepared> {
    const statement = await db.prepare(sql);
    const columns = statement.columns().map(({ name }) => name);
    return { statement: columns.length > 0 ? statement.raw() : statement, columns };
  }

  async function execute(query: InStatement): Promise<Pick<ResultSet, "columns" | "rows" | "rowsAffected">> {
    const { sql, args = [] } = typeof query === "string" ? { sql: query } : query;
    const values = (args as InValue[]).map(bindable);
    const prepared = kept.get(sql) ?? (await prepare(sql));
    const { statement, columns } = prepared;
    // A statement that fails is not used again.
    kept.delete(sql);
    const rows = columns.length > 0 ? (await statement.all(values)).map((row) => rowOf(columns, row as unknown[])) : [];
    const rowsAffected = columns.length > 0 ? 0 : statement.run(values).changes;
    if (kept.size >= MOST_PREPARED) kept.clear();
    kept.set(sql, prepared);
    return { columns, rows, rowsAffected };
  }

  async function batch(queries: InStatement[], mode: "deferred" | "immediate") {
    await db.exec(`begin ${mode}`);
    try {
      const results = [];
      for (const query of queries) results.push(await execute(query));
      await db.exec("commit");
      return results;
    } finally {
      if (db.inTransaction) await db.exec("rollback");
    }
  }

  return {
    execute,
    batch,
    close(): void {
      kept.clear();
      db.close();
    },
  };
}
