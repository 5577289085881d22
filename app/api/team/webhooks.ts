import { createRoute } from "@hono/zod-openapi";
import { eq } from "drizzle-orm";
import * as z from "zod";
import { listTable } from "../../store/page.ts";
import { deliveries, TOPICS, webhooks as table } from "../../store/schema.ts";
import { createWebhook, type DeliveryRow, deleteWebhook, getWebhook, type WebhookRow } from "../../store/webhooks.ts";
import { access, body, deleted, json, page, paging, params, problems, router } from "../router.ts";
import { Time, time, timeOrNull } from "../views.ts";

const Format = z.enum(["json", "slack"]);
const Topic = z.enum(TOPICS);

const Wanted = z.strictObject({
  url: z
    .url({ protocol: /^https?$/, abort: true, error: "use an http or https URL" })
    .max(2000)
    .refine((url) => !new URL(url).username && !new URL(url).password, "leave out the user and password"),
  format: Format.default("json"),
  topics: z
    .array(Topic)
    .min(1)
    .default([...TOPICS]),
});

const Webhook = z
  .object({
    webhook_id: z.string(),
    origin: z.string().describe("The rest of the URL is often a credential, and is not shown."),
    format: Format,
    topics: z.array(Topic),
    created_at: Time,
  })
  .meta({ id: "Webhook" });

const Delivery = z
  .object({
    delivery_id: z.string(),
    topic: Topic,
    status: z.enum(["pending", "delivered", "failed"]),
    attempts: z.int(),
    created_at: Time,
    next_at: Time.nullable(),
    last_error: z.string().nullable(),
  })
  .meta({ id: "Delivery" });

function view({ id, url, format, topics, created_at }: WebhookRow): z.output<typeof Webhook> {
  return { webhook_id: id, origin: new URL(url).origin, format, topics, created_at: time(created_at) };
}

function deliveryView({ id, topic, attempts, last_error, ...row }: DeliveryRow): z.output<typeof Delivery> {
  const status = row.delivered_at ? "delivered" : row.next_at ? "pending" : "failed";
  const times = { created_at: time(row.created_at), next_at: timeOrNull(row.next_at) };
  return { delivery_id: id, topic, status, attempts, ...times, last_error };
}

const create = createRoute({
  method: "post",
  path: "/webhooks",
  summary: "Send signed news to a URL",
  ...access("admin"),
  request: { body: body(Wanted) },
  responses: { 201: json(Webhook.extend({ secret: z.string() }), "The webhook and its signing secret"), ...problems },
});

const list = createRoute({
  method: "get",
  path: "/webhooks",
  summary: "List webhooks",
  ...access("admin"),
  request: { query: paging },
  responses: { 200: page(Webhook), ...problems },
});

const history = createRoute({
  method: "get",
  path: "/webhooks/{id}/deliveries",
  summary: "List a webhook's deliveries",
  ...access("admin"),
  request: { params, query: paging },
  responses: { 200: page(Delivery), ...problems },
});

const remove = createRoute({
  method: "delete",
  path: "/webhooks/{id}",
  summary: "Delete a webhook",
  ...access("admin"),
  request: { params },
  responses: deleted,
});

export const webhooks = router()
  .openapi(create, async (c) => {
    const row = await createWebhook(c.var.call, c.req.valid("json"));
    return c.json({ ...view(row), secret: row.secret }, 201);
  })
  .openapi(list, async (c) => c.json(await listTable(c.var.call, table, c.req.valid("query"), view), 200))
  .openapi(history, async (c) => {
    const where = eq(deliveries.webhook_id, (await getWebhook(c.var.call, c.req.valid("param").id)).id);
    return c.json(await listTable(c.var.call, deliveries, { ...c.req.valid("query"), where }, deliveryView), 200);
  })
  .openapi(remove, async (c) => {
    const { id } = c.req.valid("param");
    await deleteWebhook(c.var.call, id);
    return c.json({ deleted: id }, 200);
  });
