import { lt } from "drizzle-orm";
import type { SQLiteColumn } from "drizzle-orm/sqlite-core";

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
