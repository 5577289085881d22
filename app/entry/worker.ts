import { bearerCheck, checkAdminToken } from "../api/bearer.ts";
import { deliver } from "../api/deliver.ts";
import { problemOf } from "../api/problem.ts";
import { site } from "../api/site/site.ts";
import { settleOverdue } from "../store/leases.ts";
import { openRemote } from "../store/remote.ts";
import { fireSchedules } from "../store/schedules.ts";
import { Signals } from "../store/signals.ts";
import { Denial, storeOf } from "../store/store.ts";

interface Settings {
  SHAKEDOWN_DATABASE?: string;
  SHAKEDOWN_DATABASE_TOKEN?: string;
  SHAKEDOWN_ADMIN_TOKEN?: string;
  SHAKEDOWN_RATE_LIMIT?: string;
}

// The free plan allows 50 subrequests a request, and each call to libSQL is one. A wait of 8 s takes up to 3 a second;
// closing a run takes 3, firing a schedule 5, and a delivery 2.
const MAX_WAIT_MS = 8_000;
const AT_ONCE = { settle: 3, schedules: 4, deliveries: 5 };

/**
 * One request's own, as a Worker may not share a promise between requests. It notes news for the webhooks and wakes
 * nobody, so that no wait looks more than once a second.
 */
class RequestSignals extends Signals {
  news = false;

  override notify(topic: string): void {
    this.news ||= topic === "outbox";
  }
}

function open({ SHAKEDOWN_DATABASE: url, SHAKEDOWN_DATABASE_TOKEN: token }: Settings) {
  if (!url) throw new Denial(503, "no-database", "Set the secret SHAKEDOWN_DATABASE with `wrangler secret put`.");
  const signals = new RequestSignals(1_000, MAX_WAIT_MS);
  return { signals, store: storeOf(openRemote(url, token), signals, { settleAtOnce: AT_ONCE.settle }) };
}

let check: ReturnType<typeof bearerCheck> | undefined;

export default {
  async fetch(
    request: Request,
    env: Settings,
    context: { waitUntil(work: Promise<unknown>): void },
  ): Promise<Response> {
    try {
      const adminToken = env.SHAKEDOWN_ADMIN_TOKEN?.trim();
      checkAdminToken(adminToken);
      check ??= bearerCheck({ adminToken, rateLimit: Number(env.SHAKEDOWN_RATE_LIMIT) || undefined });
      const { store, signals } = open(env);
      const response = await site.fetch(request, check(store));
      if (signals.news) context.waitUntil(deliver(store, AT_ONCE.deliveries));
      return response;
    } catch (error) {
      return problemOf(error);
    }
  },

  async scheduled(_event: unknown, env: Settings): Promise<void> {
    const { store } = open(env);
    await settleOverdue(store);
    await fireSchedules(store, AT_ONCE.schedules);
    await deliver(store, AT_ONCE.deliveries);
  },
};
