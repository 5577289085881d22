import { createRoute } from "@hono/zod-openapi";
import * as z from "zod";
import { listTable } from "../../store/page.ts";
import { createSchedule, deleteSchedule, type ScheduleRow } from "../../store/schedules.ts";
import { schedules as table } from "../../store/schema.ts";
import { getStudy } from "../../store/studies.ts";
import { access, body, deleted, json, page, paging, params, problems, router } from "../router.ts";
import { Time, time, timeOrNull } from "../views.ts";

const Wanted = z.strictObject({
  study_id: z.string().max(100),
  cron: z.string().trim().max(200).describe("Five fields, such as `0 9 * * 1-5`."),
  timezone: z.string().max(100).default("UTC"),
});

const Schedule = z
  .object({
    schedule_id: z.string(),
    study_id: z.string(),
    cron: z.string(),
    timezone: z.string(),
    person: z.string(),
    created_at: Time,
    next_at: Time.nullable(),
    last_run_id: z.string().nullable(),
    last_error: z.string().nullable().describe("Why it queued nothing when it was last due."),
  })
  .meta({ id: "Schedule" });

const view = ({ n: _, id, ...row }: ScheduleRow) => ({
  schedule_id: id,
  ...row,
  created_at: time(row.created_at),
  next_at: timeOrNull(row.next_at),
});

const create = createRoute({
  method: "post",
  path: "/schedules",
  summary: "Run a study on a schedule, under a standing consent",
  ...access("author"),
  request: { body: body(Wanted) },
  responses: { 201: json(Schedule, "The schedule"), ...problems },
});

const list = createRoute({
  method: "get",
  path: "/schedules",
  summary: "List schedules",
  ...access("viewer"),
  request: { query: paging },
  responses: { 200: page(Schedule), ...problems },
});

const remove = createRoute({
  method: "delete",
  path: "/schedules/{id}",
  summary: "Delete a schedule",
  ...access("author"),
  request: { params },
  responses: deleted,
});

export const schedules = router()
  .openapi(create, async (c) => {
    const { study_id, ...timing } = c.req.valid("json");
    return c.json(view(await createSchedule(c.var.call, await getStudy(c.var.call, study_id), timing)), 201);
  })
  .openapi(list, async (c) => c.json(await listTable(c.var.call, table, c.req.valid("query"), view), 200))
  .openapi(remove, async (c) => {
    const { id } = c.req.valid("param");
    await deleteSchedule(c.var.call, id);
    return c.json({ deleted: id }, 200);
  });
