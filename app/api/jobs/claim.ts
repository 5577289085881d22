import { createRoute } from "@hono/zod-openapi";
import * as z from "zod";
import { ClaimRequest } from "../../core/protocol.ts";
import { claimJob, obstacle } from "../../store/claims.ts";
import { access, body, json, problems, router } from "../router.ts";
import { Plan } from "../views.ts";

const Job = z
  .object({
    run_id: z.string(),
    study_id: z.string(),
    attempt: z.int(),
    plan: Plan,
    plan_hash: z.string(),
    seed: z.int(),
    phrases: z.array(z.string()),
    branch: z.string().nullable(),
    path: z.string().nullable(),
  })
  .meta({ id: "Job" });

const Claimed = z.object({
  job: Job.nullable(),
  waiting: z.string().nullable().describe("For a run asked for by `run_id`, what it waits for."),
});

const route = createRoute({
  method: "post",
  path: "/jobs/claim",
  summary: "Wait for a run to take",
  description: "Send the same `claim_id` again when no answer came, and a new one after any answer.",
  ...access("runner"),
  request: { body: body(ClaimRequest) },
  responses: { 200: json(Claimed, "A job, or null if none was free in time"), ...problems },
});

export const claim = router().openapi(route, async (c) => {
  const request = c.req.valid("json");
  const job = await claimJob(c.var.call, request, c.req.raw.signal);
  return c.json({ job, waiting: !job && request.run_id ? await obstacle(c.var.call, request.run_id) : null }, 200);
});
