import { and, desc, lt, type SQL } from "drizzle-orm";
import type { SQLiteColumn, SQLiteTable } from "drizzle-orm/sqlite-core";
import type { Store } from "./store.ts";

/** Lists run from newest to oldest. */
export interface Paging {
  limit: number;
  cursor?: string | undefined;
}

export const pastCursor = (n: SQLiteColumn, { cursor }: Paging) => (cursor ? lt(n, Number(cursor)) : undefined);

/** `rows` holds one more than the limit when there is a next page. */
export function pageOf<Row extends { n: number }, Item>(rows: Row[], { limit }: Paging, view: (row: Row) => Item) {
  return {
    items: rows.slice(0, limit).map(view),
    next_cursor: rows.length > limit ? String(rows[limit - 1]?.n) : null,
  };
}

/** A page of a whole table, or of the rows that `where` picks. */
export async function listTable<Table extends SQLiteTable & { n: SQLiteColumn; $inferSelect: { n: number } }, Item>(
  { db }: Store,
  table: Table,
  query: Paging & { where?: SQL },
  view: (row: Table["$inferSelect"]) => Item,
) {
  const rows = await db
    .select()
    .from(table as SQLiteTable)
    .where(and(pastCursor(table.n, query), query.where))
    .orderBy(desc(table.n))
    .limit(query.limit + 1);
  return pageOf(rows as Table["$inferSelect"][], query, view);
}
