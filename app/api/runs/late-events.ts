import { createRoute } from "@hono/zod-openapi";
import * as z from "zod";
import { WireEvent } from "../../core/protocol.ts";
import { lateEventsOf } from "../../store/ingest.ts";
import { readRun } from "../../store/runs.ts";
import { access, json, params, problems, router } from "../router.ts";

const route = createRoute({
  method: "get",
  path: "/runs/{id}/late-events",
  summary: "Read the last 200 events that came after a run was closed, and were not judged",
  ...access("viewer"),
  request: { params },
  responses: {
    200: json(z.object({ events: z.array(WireEvent.extend({ attempt: z.int() })) }), "In order"),
    ...problems,
  },
});

export const lateEvents = router().openapi(route, async (c) => {
  const run = await readRun(c.var.call, c.req.valid("param").id);
  return c.json({ events: await lateEventsOf(c.var.call, run.id, 200) }, 200);
});
