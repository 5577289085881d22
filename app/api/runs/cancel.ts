import { createRoute } from "@hono/zod-openapi";
import { cancelRun } from "../../store/runs.ts";
import { access, json, optionalBody, params, problems, router } from "../router.ts";
import { Reason, Run, runView } from "../views.ts";

const route = createRoute({
  method: "post",
  path: "/runs/{id}/cancel",
  summary: "Stop a run and lift its faults",
  ...access("author"),
  request: { params, body: optionalBody(Reason) },
  responses: { 202: json(Run, "The run, which is `stopping` until its runner confirms"), ...problems },
});

export const cancel = router().openapi(route, async (c) => {
  const run = await cancelRun(c.var.call, c.req.valid("param").id, c.req.valid("json").reason ?? null);
  return c.json(runView(run), 202);
});
