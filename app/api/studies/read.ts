import { createRoute } from "@hono/zod-openapi";
import * as z from "zod";
import { consentsOf, isApproved } from "../../store/consents.ts";
import { settleOverdue } from "../../store/leases.ts";
import { pageOf } from "../../store/page.ts";
import { listRuns } from "../../store/runs.ts";
import { getStudy, listStudies, previousApproved } from "../../store/studies.ts";
import { access, json, page, paging, params, problems, router } from "../router.ts";
import { Consent, consentView, KindName, Run, runView, Study, StudyHead, studyHead, studyView } from "../views.ts";

const Approved = z.boolean().describe("A consent would let it run now.");

export const ListedStudy = StudyHead.extend({ approved: Approved, latest_run: Run.nullable() });

export const listedStudy = (row: Awaited<ReturnType<typeof listStudies>>[number]) => ({
  ...studyHead(row),
  approved: row.approved,
  latest_run: row.latest ? runView(row.latest) : null,
});

const Detail = Study.extend({
  approved: Approved,
  consents: z.array(Consent),
  runs: z.array(Run),
  previous_approved: z
    .string()
    .nullable()
    .describe("The latest earlier study of this name that was approved with another plan."),
});

const LATEST = { limit: 50 };

const list = createRoute({
  method: "get",
  path: "/studies",
  summary: "List studies",
  ...access("viewer"),
  request: { query: paging.extend({ kind: KindName.optional(), name: z.string().optional() }) },
  responses: { 200: page(ListedStudy), ...problems },
});

const get = createRoute({
  method: "get",
  path: "/studies/{id}",
  summary: "Show a study, with its consents and its latest 50 runs",
  ...access("viewer"),
  request: { params },
  responses: { 200: json(Detail, "The study"), ...problems },
});

export const read = router()
  .openapi(list, async (c) => {
    const query = c.req.valid("query");
    await settleOverdue(c.var.call);
    return c.json(pageOf(await listStudies(c.var.call, query), query, listedStudy), 200);
  })
  .openapi(get, async (c) => {
    const { call } = c.var;
    const study = await getStudy(call, c.req.valid("param").id);
    const runs = pageOf(await listRuns(call, { ...LATEST, study_id: study.id }), LATEST, runView).items;
    const consents = (await consentsOf(call, study)).map(consentView);
    const [approved, previous_approved] = await Promise.all([isApproved(call, study), previousApproved(call, study)]);
    return c.json({ ...studyView(study), approved, consents, runs, previous_approved }, 200);
  });
