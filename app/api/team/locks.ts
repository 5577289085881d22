import { createRoute } from "@hono/zod-openapi";
import * as z from "zod";
import { freeLock, lockHolders } from "../../store/locks.ts";
import { access, json, params, problems, router } from "../router.ts";
import { Run, runView } from "../views.ts";

const list = createRoute({
  method: "get",
  path: "/locks",
  summary: "List the runs that hold a lock",
  ...access("viewer"),
  responses: { 200: json(z.object({ items: z.array(Run) }), "The holders"), ...problems },
});

const free = createRoute({
  method: "delete",
  path: "/runs/{id}/lock",
  summary: "Free the lock of a lost run",
  ...access("admin"),
  request: { params },
  responses: { 200: json(Run, "The run, without its lock"), ...problems },
});

export const locks = router()
  .openapi(list, async (c) => c.json({ items: (await lockHolders(c.var.call)).map(runView) }, 200))
  .openapi(free, async (c) => c.json(runView(await freeLock(c.var.call, c.req.valid("param").id)), 200));
