import { createRoute } from "@hono/zod-openapi";
import type { Context } from "hono";
import { streamSSE } from "hono/streaming";
import * as z from "zod";
import type { RunEvent } from "../../core/events.ts";
import { WireEvent } from "../../core/protocol.ts";
import { readPage } from "../../store/chain.ts";
import { getRun } from "../../store/runs.ts";
import type { Store } from "../../store/store.ts";
import { access, alsoAs, params, problems, router, stored } from "../router.ts";

const count = () => z.coerce.number<string | number>().int().min(0);

const Events = z.object({
  events: z.array(WireEvent),
  next: z.int().describe("Give it as `after` to read on."),
  done: z.boolean().describe("The run has ended, and these are its last events."),
});

const route = createRoute({
  method: "get",
  path: "/runs/{id}/events",
  summary: "Read or follow a run's events",
  description:
    "With `Accept: text/event-stream`, each event is a message whose id is its number, and an event named `done` " +
    "follows the last. A stream may end sooner: connect again with `Last-Event-ID`.",
  ...access("viewer"),
  request: {
    params,
    query: z.object({
      after: count().default(0),
      cursor: count().optional().describe("The same as `after`."),
      limit: count().min(1).max(10_000).default(1000),
      wait_ms: count().max(30_000).default(0),
    }),
  },
  responses: {
    200: {
      description: "The events after the cursor",
      content: alsoAs({ "application/json": { schema: Events } }, "text/event-stream"),
    },
    ...problems,
  },
});

async function look(store: Store, id: string, after: number, limit: number) {
  // The run is read first: if it had ended by then, the page misses nothing.
  const run = await getRun(store, id);
  const ended = run.finished_at !== null;
  if (!ended && run.acknowledged <= after) return undefined;
  const { text, next, more } = await readPage(store, id, after, limit);
  return { text, next, more, done: ended && !more };
}

function follow(c: Context, store: Store, id: string, from: number, limit: number) {
  return streamSSE(c, async (stream) => {
    const gone = new AbortController();
    stream.onAbort(() => gone.abort());
    await stream.write("retry: 250\n\n");
    let after = from;
    await store.signals.until(id, { waitMs: 30_000, signal: gone.signal }, async () => {
      const page = await look(store, id, after, limit);
      if (!page) return undefined;
      const events: RunEvent[] = JSON.parse(`[${page.text}]`);
      await stream.write(events.map((event) => `id: ${event.seq}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
      after = page.next;
      if (page.done) await stream.writeSSE({ event: "done", data: JSON.stringify({ next: after }) });
      else if (page.more) store.signals.notify(id);
      return page.done || undefined;
    });
  });
}

export const events = router().openapi(route, async (c) => {
  const { call } = c.var;
  const { id } = c.req.valid("param");
  const query = c.req.valid("query");
  const { cursor: after = query.after, limit, wait_ms } = query;
  if (c.req.header("accept")?.includes("text/event-stream")) {
    await getRun(call, id);
    const resumed = count().safeParse(c.req.header("last-event-id")).data;
    return follow(c, call, id, resumed ?? after, limit) as never;
  }
  const wait = { waitMs: wait_ms, signal: c.req.raw.signal };
  const page = await call.signals.until(id, wait, () => look(call, id, after, limit));
  return stored(c, `{"events":[${page?.text ?? ""}],"next":${page?.next ?? after},"done":${page?.done ?? false}}`);
});
