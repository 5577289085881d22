import { createRoute } from "@hono/zod-openapi";
import * as z from "zod";
import { consentsOfRun } from "../../store/consents.ts";
import { pageOf } from "../../store/page.ts";
import { getRun, listRuns } from "../../store/runs.ts";
import { access, json, page, paging, params, problems, router } from "../router.ts";
import { Consent, consentView, Run, runView } from "../views.ts";

const list = createRoute({
  method: "get",
  path: "/runs",
  summary: "List runs",
  ...access("viewer"),
  request: {
    query: paging.extend({
      study_id: z.string().optional(),
      name: z.string().optional(),
      status: Run.shape.status.optional(),
    }),
  },
  responses: { 200: page(Run), ...problems },
});

const get = createRoute({
  method: "get",
  path: "/runs/{id}",
  summary: "Show how a run stands",
  ...access("viewer"),
  request: { params },
  responses: {
    200: json(Run.extend({ consents: z.array(Consent) }), "The run, and the consents that it runs under"),
    ...problems,
  },
});

export const read = router()
  .openapi(list, async (c) => {
    const query = c.req.valid("query");
    return c.json(pageOf(await listRuns(c.var.call, query), query, runView), 200);
  })
  .openapi(get, async (c) => {
    const run = await getRun(c.var.call, c.req.valid("param").id);
    return c.json({ ...runView(run), consents: (await consentsOfRun(c.var.call, run)).map(consentView) }, 200);
  });
