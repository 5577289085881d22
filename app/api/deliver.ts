import { Webhook } from "standardwebhooks";
import { messageOf } from "../core/errors.ts";
import type { Store } from "../store/store.ts";
import { type DeliveryRow, recordAttempt, takeDeliveries, type WebhookRow } from "../store/webhooks.ts";

const TIMEOUT_MS = 10_000;

function sentence({ topic, data }: DeliveryRow): string {
  const { name, study_id, run_id, author, runner, outcome, verdict, person, reason } = data;
  return {
    "consent.wanted": `${author} asks for approval of ${name} (${study_id}).`,
    "run.started": `${name} has started on ${runner} (${run_id}).`,
    "run.finished": `${name}: ${outcome}. ${verdict} (${run_id})`,
    halt: `${person} halted all runs${reason ? `: ${reason}` : "."}`,
  }[topic];
}

function payload({ format }: WebhookRow, delivery: DeliveryRow): object {
  const { topic, created_at, data } = delivery;
  if (format === "json") return { type: topic, timestamp: new Date(created_at).toISOString(), data };
  // These three are all that Slack needs escaped for a name not to become a mention or a link.
  const text = sentence(delivery).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return { text, mrkdwn: false, unfurl_links: false };
}

/** Signed as Standard Webhooks describes. Returns what went wrong, or null. */
async function send(hook: WebhookRow, delivery: DeliveryRow): Promise<string | null> {
  const body = JSON.stringify(payload(hook, delivery));
  const now = new Date();
  const headers = {
    "content-type": "application/json",
    "webhook-id": delivery.id,
    "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
    "webhook-signature": new Webhook(hook.secret).sign(delivery.id, now, body),
  };
  try {
    const reply = await fetch(hook.url, {
      method: "POST",
      headers,
      body,
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    await reply.body?.cancel();
    return reply.ok ? null : `It answered with status ${reply.status}`;
  } catch (error) {
    return messageOf(error).replaceAll(hook.url, "its URL");
  }
}

/** Sends what is due, side by side, so that one slow receiver holds up no other. */
export async function deliver(store: Store, limit: number): Promise<void> {
  const taken = await takeDeliveries(store, limit);
  await Promise.all(
    taken.map(async ({ hook, delivery }) => recordAttempt(store, delivery, await send(hook, delivery))),
  );
}
