// The least that can serve a report: one Hono route that reads one row, with no token and no checks.
import { serve } from "@hono/node-server";
import { createClient } from "@libsql/client";
import { Hono } from "hono";

const client = createClient({ url: `file:${process.argv[2]}` });
const app = new Hono().get("/v1/runs/:id/report", async (c) => {
  const { rows } = await client.execute({
    sql: "select body from reports where run_id = ?",
    args: [c.req.param("id")],
  });
  return c.body(rows[0].body, 200, { "content-type": "application/json" });
});
serve({ fetch: app.fetch, hostname: "127.0.0.1", port: 0 }, ({ port }) => process.send(`http://127.0.0.1:${port}`));
