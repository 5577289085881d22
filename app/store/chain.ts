import { sql } from "drizzle-orm";
import type { RunEvent } from "../core/events.ts";
import type { RunRow } from "./schema.ts";
import type { Store } from "./store.ts";

/** A page ends with the event that takes it past this size, which keeps a reply within a Worker's memory. */
const PAGE_BYTES = 4 * 2 ** 20;
const WHOLE_PAGE = 50_000;

/** The JSON text of the events after a number, joined by commas. One row comes back, however many there are. */
export async function readPage({ db }: Store, runId: string, after: number, limit: number) {
  const [page] = await db.all<{ text: string | null; last: number | null; more: number }>(sql`
    select group_concat(body) as text, max(seq) as last,
      max(seq) < (select max(seq) from events where run_id = ${runId}) as more
    from (
      select seq, body from events where run_id = ${runId} and seq > ${after} and seq <= (
        select max(seq) from (
          select seq, sum(octet_length(body)) over (order by seq) - octet_length(body) as before
          from events where run_id = ${runId} and seq > ${after} and seq <= ${after + limit})
        where before < ${PAGE_BYTES})
      order by seq)`);
  return { text: page?.text ?? "", next: page?.last ?? after, more: Boolean(page?.more) };
}

export async function* readPages(store: Store, runId: string): AsyncGenerator<string> {
  for (let page = { text: "", next: 0, more: true }; page.more; ) {
    page = await readPage(store, runId, page.next, WHOLE_PAGE);
    yield page.text;
  }
}

export async function readEvents(store: Store, run: RunRow): Promise<RunEvent[]> {
  const pages: RunEvent[][] = [];
  if (run.acknowledged > 0) for await (const text of readPages(store, run.id)) pages.push(JSON.parse(`[${text}]`));
  return pages.flat();
}
