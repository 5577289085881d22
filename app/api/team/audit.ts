import { createRoute } from "@hono/zod-openapi";
import { and, eq } from "drizzle-orm";
import * as z from "zod";
import { listTable } from "../../store/page.ts";
import { audit as table } from "../../store/schema.ts";
import { access, page, paging, problems, router } from "../router.ts";
import { Time, time } from "../views.ts";

const Entry = z
  .object({
    n: z.int(),
    at: Time,
    person: z.string(),
    action: z.string(),
    subject: z.string().nullable(),
    detail: z.record(z.string(), z.unknown()),
  })
  .meta({ id: "AuditEntry" });

const FILTERS = ["person", "action", "subject"] as const;
const filter = z.string().optional();

const route = createRoute({
  method: "get",
  path: "/audit",
  summary: "Read the audit log",
  ...access("viewer"),
  request: { query: paging.extend({ person: filter, action: filter, subject: filter }) },
  responses: { 200: page(Entry), ...problems },
});

const view = ({ request_key: _key, request_hash: _hash, ...row }: typeof table.$inferSelect) => ({
  ...row,
  at: time(row.at),
});

export const audit = router().openapi(route, async (c) => {
  const query = c.req.valid("query");
  const where = and(...FILTERS.map((name) => (query[name] ? eq(table[name], query[name]) : undefined)));
  return c.json(await listTable(c.var.call, table, { ...query, where }, view), 200);
});
