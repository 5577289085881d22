import { createRoute } from "@hono/zod-openapi";
import * as z from "zod";
import { BUNDLE_SCHEMA } from "../../core/bundle.ts";
import { WireEvent } from "../../core/protocol.ts";
import { readPages } from "../../store/chain.ts";
import { consentsOfRun } from "../../store/consents.ts";
import { runReport } from "../../store/reports.ts";
import { readRun } from "../../store/runs.ts";
import { getStudy } from "../../store/studies.ts";
import { access, json, params, problems, router, stored } from "../router.ts";
import { Consent, consentView, Plan, Report } from "../views.ts";

const Bundle = z.object({
  schema: z.literal(BUNDLE_SCHEMA),
  study_id: z.string(),
  run_id: z.string(),
  plan: Plan,
  plan_hash: z.string(),
  consents: z.array(Consent),
  events: z.array(WireEvent),
  report: Report,
});

const route = createRoute({
  method: "get",
  path: "/runs/{id}/bundle",
  summary: "Export a run, to be verified with no server",
  ...access("viewer"),
  request: { params },
  responses: { 200: json(Bundle, "Plan, consents, events and report"), ...problems },
});

export const bundle = router().openapi(route, async (c) => {
  const { call } = c.var;
  const { id } = c.req.valid("param");
  const report = await runReport(call, id);
  const run = await readRun(call, id);
  const { plan, plan_hash } = await getStudy(call, run.study_id);
  const consents = (await consentsOfRun(call, run)).map(consentView);
  const head = { schema: BUNDLE_SCHEMA, study_id: run.study_id, run_id: id, plan, plan_hash, consents };

  // A page of events at a time, so that a long run is never held whole.
  async function* parts() {
    let lead = `${JSON.stringify(head).slice(0, -1)},"events":[`;
    for await (const page of readPages(call, id)) {
      yield lead + page;
      lead = ",";
    }
    yield `],"report":${report}}`;
  }
  const source = parts();
  const stream = new ReadableStream({
    async pull(controller) {
      const { value, done } = await source.next();
      if (done) controller.close();
      else controller.enqueue(new TextEncoder().encode(value));
    },
  });
  return stored(c, stream);
});
