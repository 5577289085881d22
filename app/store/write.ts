import { type SQL, sql } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import { messageOf } from "../core/errors.ts";
import type { Topic } from "./schema.ts";
import type { Call, Store } from "./store.ts";

export type Statement = BatchItem<"sqlite">;

/** A statement that changes no row does not abort its batch, so each that follows from it asks. */
export const IF_CHANGED = sql`changes() > 0`;

export interface Deed {
  action: string;
  subject: string | null;
  detail?: Record<string, unknown>;
}

/**
 * Makes one guarded change, its audit entry and what follows from it, all or none.
 * True if the guard held, or if this same request has made the change before.
 */
export async function write(call: Call, deed: Deed, change: Statement, ...following: Statement[]): Promise<boolean> {
  if (call.request?.done) return true;
  try {
    const [, entry] = await call.db.batch([change, audited(call, call.actor.name, deed, call.request), ...following]);
    if (entry.rowsAffected > 0) return true;
  } catch (error) {
    if (!messageOf(error).includes("audit.request_key")) throw error;
    return true;
  }
  // A twin of this request may have used up what the guard asks for.
  return call.request !== undefined && (await earlierRequest(call, call.request.key)) !== undefined;
}

/** The audit entry for the statement before it. */
export function audited({ db }: Store, person: string, deed: Deed, request?: Call["request"]) {
  return db.run(sql`
    insert into audit (at, person, action, subject, detail, request_key, request_hash)
    select ${Date.now()}, ${person}, ${deed.action}, ${deed.subject}, ${JSON.stringify(deed.detail ?? {})},
      ${request?.key ?? null}, ${request?.hash ?? null}
    where ${IF_CHANGED}`);
}

/** The hash of the request that first used this key. */
export async function earlierRequest({ db }: Store, key: string): Promise<string | undefined> {
  const [row] = await db.all<{ request_hash: string }>(sql`select request_hash from audit where request_key = ${key}`);
  return row?.request_hash;
}

/** Puts news of the statement before it in the outbox of every webhook that asked. It goes last in its batch. */
export function announced({ db }: Store, topic: Topic, data: Record<string, unknown>, when: SQL = sql`1`) {
  const now = Date.now();
  return db.run(sql`
    insert into deliveries (id, created_at, webhook_id, topic, data, next_at)
    select 'msg_' || lower(hex(randomblob(12))), ${now}, id, ${topic}, ${JSON.stringify(data)}, ${now} from webhooks
    where ${IF_CHANGED} and ${topic} in (select value from json_each(topics)) and ${when}`);
}
