import { createRoute } from "@hono/zod-openapi";
import * as z from "zod";
import { haltAll, haltState, resume } from "../../store/halt.ts";
import type { Store } from "../../store/store.ts";
import { access, json, optionalBody, problems, router } from "../router.ts";
import { Reason, Run, runView, Time, timeOrNull } from "../views.ts";

const Halt = z
  .object({
    halted: z.boolean(),
    by: z.string().nullable(),
    reason: z.string().nullable(),
    at: Time.nullable(),
    unconfirmed: z
      .array(Run)
      .describe("Stopped or lost runs whose runners have not said that their faults are lifted."),
  })
  .meta({ id: "Halt" });
export type Halt = z.output<typeof Halt>;

async function view(store: Store): Promise<Halt> {
  const { state, unconfirmed } = await haltState(store);
  const { person = null, reason = null, at = null } = state ?? {};
  return { halted: Boolean(state), by: person, reason, at: timeOrNull(at), unconfirmed: unconfirmed.map(runView) };
}

const shared = { path: "/halt" as const, responses: { 200: json(Halt, "How the halt stands"), ...problems } };
const get = createRoute({ ...shared, method: "get", summary: "Show whether runs are halted", ...access("viewer") });
const lift = createRoute({ ...shared, method: "delete", summary: "Let runs start again", ...access("admin") });
const put = createRoute({
  ...shared,
  method: "put",
  summary: "Stop every run, and refuse new ones",
  ...access("viewer"),
  request: { body: optionalBody(Reason) },
});

export const halt = router()
  .openapi(get, async (c) => c.json(await view(c.var.call), 200))
  .openapi(put, async (c) => {
    await haltAll(c.var.call, c.req.valid("json").reason ?? null);
    return c.json(await view(c.var.call), 200);
  })
  .openapi(lift, async (c) => {
    await resume(c.var.call);
    return c.json(await view(c.var.call), 200);
  });
