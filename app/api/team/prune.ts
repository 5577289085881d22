import { createRoute } from "@hono/zod-openapi";
import * as z from "zod";
import { countPrunable, prune as pruneStep } from "../../store/prune.ts";
import { access, body, json, problems, router } from "../router.ts";

const Pruned = z.object({ runs: z.int(), studies: z.int(), more: z.boolean().describe("More is left: ask again.") });

const route = createRoute({
  method: "post",
  path: "/prune",
  summary: "Remove old runs and studies, a step at a time",
  ...access("admin"),
  request: {
    body: body(z.strictObject({ older_than_ms: z.int().min(0).max(1e12), dry_run: z.boolean().default(false) })),
  },
  responses: { 200: json(Pruned, "How much was removed or, in a dry run, would be"), ...problems },
});

export const prune = router().openapi(route, async (c) => {
  const { older_than_ms, dry_run } = c.req.valid("json");
  return c.json(await (dry_run ? countPrunable : pruneStep)(c.var.call, Date.now() - older_than_ms), 200);
});
