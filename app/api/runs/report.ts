import { createRoute } from "@hono/zod-openapi";
import { runReport, studyReport } from "../../store/reports.ts";
import { access, json, params, problems, router, stored } from "../router.ts";
import { Report } from "../views.ts";

const shared = {
  method: "get" as const,
  ...access("viewer"),
  request: { params },
  responses: { 200: json(Report, "The report"), ...problems },
};

const ofRun = createRoute({
  ...shared,
  path: "/runs/{id}/report",
  summary: "Fetch the report of a run that has ended",
});
const ofStudy = createRoute({
  ...shared,
  path: "/studies/{id}/report",
  summary: "Fetch the report of a study's latest run",
});

export const report = router()
  .openapi(ofRun, async (c) => stored(c, await runReport(c.var.call, c.req.valid("param").id)))
  .openapi(ofStudy, async (c) => stored(c, await studyReport(c.var.call, c.req.valid("param").id)));
