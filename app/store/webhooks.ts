import { eq, sql } from "drizzle-orm";
import { deliveries, webhooks } from "./schema.ts";
import { type Call, newId, notFound, type Store } from "./store.ts";
import { write } from "./write.ts";

export type WebhookRow = typeof webhooks.$inferSelect;
export type DeliveryRow = typeof deliveries.$inferSelect;

/** The pause after each failed attempt. Together they span about a day. */
const RETRY_MS = [1, 5, 30, 300, 1800, 7200, 21_600, 57_600].map((seconds) => seconds * 1000);
/** Longer than an attempt may take, so that a delivery comes round again only if its sender has died. */
const TAKEN_MS = 60_000;

export async function createWebhook(call: Call, wanted: Pick<WebhookRow, "url" | "format" | "topics">) {
  const id = newId("wh", call);
  const secret = `whsec_${btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(32))))}`;
  await write(
    call,
    // The rest of such a URL is often its credential.
    { action: "webhook.created", subject: id, detail: { origin: new URL(wanted.url).origin, topics: wanted.topics } },
    call.db
      .insert(webhooks)
      .values({ ...wanted, id, secret, created_at: Date.now() })
      .onConflictDoNothing(),
  );
  return getWebhook(call, id);
}

export async function getWebhook({ db }: Store, id: string): Promise<WebhookRow> {
  const [row] = await db.select().from(webhooks).where(eq(webhooks.id, id));
  if (!row) throw notFound("webhook", id, "webhook list");
  return row;
}

export async function deleteWebhook(call: Call, id: string): Promise<void> {
  const deleted = await write(
    call,
    { action: "webhook.deleted", subject: id },
    call.db.delete(webhooks).where(eq(webhooks.id, id)),
    call.db.delete(deliveries).where(eq(deliveries.webhook_id, id)),
  );
  if (!deleted) throw notFound("webhook", id, "webhook list");
}

/** Takes deliveries that are due, so that no other server sends them meanwhile. */
export async function takeDeliveries({ db }: Store, limit: number) {
  const now = Date.now();
  const due = sql`select n from deliveries where next_at <= ${now} order by next_at limit ${limit}`;
  if ((await db.all(due)).length === 0) return [];
  const [taken, hooks] = await db.batch([
    db
      .update(deliveries)
      .set({ next_at: now + TAKEN_MS, attempts: sql`attempts + 1` })
      .where(sql`n in (${due})`)
      .returning(),
    db.select().from(webhooks),
  ]);
  return hooks.flatMap((hook) =>
    taken.filter((each) => each.webhook_id === hook.id).map((delivery) => ({ hook, delivery })),
  );
}

export async function recordAttempt({ db }: Store, { id, attempts }: DeliveryRow, error: string | null): Promise<void> {
  const pause = error === null ? undefined : RETRY_MS[attempts - 1];
  const now = Date.now();
  await db
    .update(deliveries)
    .set({ last_error: error, delivered_at: error === null ? now : null, next_at: pause ? now + pause : null })
    .where(eq(deliveries.id, id));
}
