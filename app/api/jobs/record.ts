import { createRoute } from "@hono/zod-openapi";
import { EventsReply, EventsRequest } from "../../core/protocol.ts";
import { ingest } from "../../store/ingest.ts";
import { access, body, json, params, problems, router } from "../router.ts";

const route = createRoute({
  method: "post",
  path: "/runs/{id}/events",
  summary: "Store a batch of events",
  description: "Safe to repeat. Storing `run.finished` ends the run and makes its report.",
  ...access("runner"),
  request: { params, body: body(EventsRequest) },
  responses: { 200: json(EventsReply, "The highest number up to which every event is stored"), ...problems },
});

export const record = router().openapi(route, async (c) => {
  const { attempt, events } = c.req.valid("json");
  return c.json({ acknowledged: await ingest(c.var.call, c.req.valid("param").id, attempt, events) }, 200);
});
