import { createRoute } from "@hono/zod-openapi";
import * as z from "zod";
import { queueRun } from "../../store/queue.ts";
import { getStudy } from "../../store/studies.ts";
import { access, json, optionalBody, params, problems, router } from "../router.ts";
import { Run, runView } from "../views.ts";

const route = createRoute({
  method: "post",
  path: "/studies/{id}/runs",
  summary: "Queue a run of an approved study",
  ...access("author"),
  request: { params, body: optionalBody(z.strictObject({ seed: z.int().min(0).optional() })) },
  responses: { 201: json(Run, "The run, queued"), ...problems },
});

export const queue = router().openapi(route, async (c) => {
  const study = await getStudy(c.var.call, c.req.valid("param").id);
  return c.json(runView(await queueRun(c.var.call, study, c.req.valid("json"))), 201);
});
