import { createRoute } from "@hono/zod-openapi";
import * as z from "zod";
import { OUTCOMES } from "../../core/outcome.ts";
import { judgedRun, trend as trendOf } from "../../store/reports.ts";
import { access, json, paging, problems, router } from "../router.ts";
import { Run, runView } from "../views.ts";

const maybeText = z.string().nullable();

const Measure = z
  .object({
    name: z.string(),
    better: z.enum(["higher", "lower"]),
    value: z.number(),
    low: z.number().nullable(),
    high: z.number().nullable(),
    text: z.string(),
  })
  .meta({ id: "Measure" });

const Side = z.object({
  label: z.string(),
  name: z.string(),
  study_id: maybeText,
  run_id: maybeText,
  commit: maybeText,
  outcome: z.enum(OUTCOMES),
});
const Differences = z.array(
  z.object({ name: z.string(), change: z.enum(["better", "worse", "same"]), a: Measure, b: Measure }),
);

const Comparison = z.object({
  schema: z.literal("shakedown/compare/v1"),
  comparable: z.boolean(),
  reasons: z.array(z.string()),
  regression: z.boolean(),
  verdict: z.string(),
  exit_code: z.int(),
  a: Side,
  b: Side,
  differences: Differences,
  unchanged: Differences,
});

const Point = Run.extend({
  basis: z.record(z.string(), z.string()),
  measures: z.array(Measure),
});

const side = z.string().max(100).describe("A run, or a study for its latest run.");

const pair = createRoute({
  method: "get",
  path: "/compare",
  summary: "Say what got better or worse from one run to another",
  ...access("viewer"),
  request: { query: z.object({ a: side, b: side }) },
  responses: { 200: json(Comparison, "The differences beyond noise"), ...problems },
});

const trend = createRoute({
  method: "get",
  path: "/trend",
  summary: "Give the figures of the latest ended runs of a name",
  ...access("viewer"),
  request: { query: z.object({ name: z.string(), limit: paging.shape.limit.unwrap().default(30) }) },
  responses: { 200: json(z.object({ items: z.array(Point) }), "Oldest first"), ...problems },
});

export const compare = router()
  .openapi(pair, async (c) => {
    const { a, b } = c.req.valid("query");
    const { compareRuns } = await import("../../core/compare.ts");
    return c.json(await compareRuns(await judgedRun(c.var.call, a), await judgedRun(c.var.call, b)), 200);
  })
  .openapi(trend, async (c) => {
    const { name, limit } = c.req.valid("query");
    const rows = await trendOf(c.var.call, name, limit);
    return c.json({ items: rows.map(({ run, figures }) => ({ ...runView(run), ...figures })) }, 200);
  });
