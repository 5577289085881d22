import { createRoute } from "@hono/zod-openapi";
import * as z from "zod";
import { settleOverdue } from "../../store/leases.ts";
import { overview as readOverview } from "../../store/overview.ts";
import { pageOf } from "../../store/page.ts";
import { access, json, paging, problems, router } from "../router.ts";
import { Run, runView } from "../views.ts";
import { ListedStudy, listedStudy } from "./read.ts";

const HISTORY = 14;

const Overview = z.object({
  items: z.array(
    ListedStudy.extend({
      history: z.array(Run).describe(`The latest ${HISTORY} ended runs of its name, newest first.`),
    }),
  ),
  next_cursor: z.string().nullable(),
  active: z.array(Run).describe("Every run that has not ended."),
});

const route = createRoute({
  method: "get",
  path: "/overview",
  summary: "List the newest study of each name, with that name's latest results",
  ...access("viewer"),
  request: { query: paging },
  responses: { 200: json(Overview, "A page of names, the most recently scoped first"), ...problems },
});

export const overview = router().openapi(route, async (c) => {
  const query = c.req.valid("query");
  await settleOverdue(c.var.call);
  const { names, active } = await readOverview(c.var.call, query, HISTORY);
  const page = pageOf(names, query, (row) => ({ ...listedStudy(row), history: row.history.map(runView) }));
  return c.json({ ...page, active: active.map(runView) }, 200);
});
