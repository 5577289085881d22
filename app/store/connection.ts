import type { InStatement, InValue, ResultSet, Row } from "@libsql/client";
import Database from "libsql";

/** More than the control plane has, but lists of ids make a new text for each length. */
const MOST_PREPARED = 300;

interface Prepared {
  statement: Database.Statement;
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
export function connect(path: string, busyMs: number) {
  const db = new Database(path, { timeout: busyMs });
  const kept = new Map<string, Prepared>();

  function prepare(sql: string): Prepared {
    const statement = db.prepare(sql);
    const columns = statement.columns().map(({ name }) => name);
    return { statement: columns.length > 0 ? statement.raw() : statement, columns };
  }

  function execute(query: InStatement): Pick<ResultSet, "columns" | "rows" | "rowsAffected"> {
    const { sql, args = [] } = typeof query === "string" ? { sql: query } : query;
    const values = (args as InValue[]).map(bindable);
    const prepared = kept.get(sql) ?? prepare(sql);
    const { statement, columns } = prepared;
    // A statement that fails is not used again.
    kept.delete(sql);
    const rows = columns.length > 0 ? statement.all(values).map((row) => rowOf(columns, row as unknown[])) : [];
    const rowsAffected = columns.length > 0 ? 0 : statement.run(values).changes;
    if (kept.size >= MOST_PREPARED) kept.clear();
    kept.set(sql, prepared);
    return { columns, rows, rowsAffected };
  }

  function batch(queries: InStatement[], mode: "deferred" | "immediate") {
    execute(`begin ${mode}`);
    try {
      const results = queries.map(execute);
      execute("commit");
      return results;
    } finally {
      if (db.inTransaction) execute("rollback");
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
