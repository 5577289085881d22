import { createRoute } from "@hono/zod-openapi";
import { sql } from "drizzle-orm";
import * as z from "zod";
import { LEASE_MS } from "../../core/protocol.ts";
import { lockHolders } from "../../store/locks.ts";
import { listTable } from "../../store/page.ts";
import { type RunRow, runners as table } from "../../store/schema.ts";
import { access, page, paging, problems, router } from "../router.ts";
import { KindName, Time, time } from "../views.ts";

const DAY_MS = 864e5;

const Runner = z
  .object({
    runner_id: z.string(),
    name: z.string(),
    version: z.string(),
    labels: z.array(z.string()),
    kinds: z.array(KindName),
    status: z.enum(["idle", "busy", "offline", "unconfirmed"]),
    runs: z.array(z.string()).describe("The runs that it holds, or has not reported undone."),
    seen_at: Time,
  })
  .meta({ id: "Runner" });

function view(row: typeof table.$inferSelect, held: RunRow[]): z.output<typeof Runner> {
  const { id, name, version, labels, kinds } = row;
  // A runner with its hands full makes no claims, and is heard through its heartbeats.
  const seen = Math.max(row.seen_at, ...held.map((run) => (run.lease_until ?? 0) - LEASE_MS));
  const present = seen > Date.now() - LEASE_MS ? "idle" : "offline";
  const working = held.every((run) => run.status === "queued" || run.status === "running") ? "busy" : "unconfirmed";
  const status = held.length > 0 ? working : present;
  return { runner_id: id, name, version, labels, kinds, status, runs: held.map((run) => run.id), seen_at: time(seen) };
}

const route = createRoute({
  method: "get",
  path: "/runners",
  summary: "List the runners that hold a run or were seen in the last day",
  ...access("viewer"),
  request: { query: paging },
  responses: { 200: page(Runner), ...problems },
});

export const runners = router().openapi(route, async (c) => {
  const holders = await lockHolders(c.var.call);
  const where = sql`(seen_at > ${Date.now() - DAY_MS} or id in (select runner_id from runs where holds_lock = 1))`;
  const heldBy = (id: string) => holders.filter((run) => run.runner_id === id);
  const query = { ...c.req.valid("query"), where };
  return c.json(await listTable(c.var.call, table, query, (row) => view(row, heldBy(row.id))), 200);
});
