import { createRoute } from "@hono/zod-openapi";
import type { Context } from "hono";
import * as z from "zod";
import { NEWER_RUN } from "../../core/protocol.ts";
import { FORMATS, type Format, MEDIA_TYPES, render } from "../../report/render.ts";
import { consentsOfRun } from "../../store/consents.ts";
import { runReport, studyReport } from "../../store/reports.ts";
import { readRun } from "../../store/runs.ts";
import { access, alsoAs, type Env, params, problems, router, stored } from "../router.ts";
import { Report } from "../views.ts";

const query = z.object({ format: z.enum(FORMATS).optional() });

const otherTypes = Object.values(MEDIA_TYPES).filter((type) => type !== MEDIA_TYPES.json);
const content = alsoAs({ "application/json": { schema: Report } }, ...otherTypes);
const shared = {
  method: "get" as const,
  ...access("viewer"),
  responses: { 200: { description: "The report", content }, ...problems },
};

const ofRun = createRoute({
  ...shared,
  path: "/runs/{id}/report",
  summary: "Fetch the report of a run that has ended",
  request: { params, query },
});

const ofStudy = createRoute({
  ...shared,
  path: "/studies/{id}/report",
  summary: "Fetch the report of a study's latest run that has ended",
  description: `While a newer run is going, the header \`${NEWER_RUN}\` gives its id.`,
  request: { params, query },
});

async function reply(c: Context<Env>, text: string, format: Format = "json") {
  if (format === "json") return stored(c, text);
  const report = JSON.parse(text);
  const consents = await consentsOfRun(c.var.call, await readRun(c.var.call, report.run_id));
  return stored(c, await render(report, format, { consents }), MEDIA_TYPES[format]);
}

export const report = router()
  .openapi(ofRun, async (c) =>
    reply(c, await runReport(c.var.call, c.req.valid("param").id), c.req.valid("query").format),
  )
  .openapi(ofStudy, async (c) => {
    const { text, newer } = await studyReport(c.var.call, c.req.valid("param").id);
    if (newer) c.header(NEWER_RUN, newer);
    return reply(c, text, c.req.valid("query").format);
  });
