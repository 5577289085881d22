import { createRoute } from "@hono/zod-openapi";
import { HEARTBEAT_MS, HeartbeatReply, HeartbeatRequest, StartRequest } from "../../core/protocol.ts";
import { heartbeat, startRun } from "../../store/holder.ts";
import { access, body, json, params, problems, router } from "../router.ts";
import { Run, runView } from "../views.ts";

const start = createRoute({
  method: "post",
  path: "/runs/{id}/start",
  summary: "Start a claimed run",
  description: "Safe to repeat. A 409 is final: the runner arms nothing.",
  ...access("runner"),
  request: { params, body: body(StartRequest) },
  responses: { 200: json(Run, "The run, started"), ...problems },
});

const beat = createRoute({
  method: "post",
  path: "/runs/{id}/heartbeat",
  summary: "Renew a lease, and wait for a reason to stop",
  ...access("runner"),
  request: { params, body: body(HeartbeatRequest) },
  responses: { 200: json(HeartbeatReply, "A cancel or halt, or null"), ...problems },
});

export const hold = router()
  .openapi(start, async (c) => {
    return c.json(runView(await startRun(c.var.call, c.req.valid("param").id, c.req.valid("json").attempt)), 200);
  })
  .openapi(beat, async (c) => {
    const { attempt, wait_ms } = c.req.valid("json");
    const wait = { waitMs: Math.min(wait_ms, HEARTBEAT_MS), signal: c.req.raw.signal };
    return c.json({ stop: await heartbeat(c.var.call, c.req.valid("param").id, attempt, wait) }, 200);
  });
