import { eq, lt } from "drizzle-orm";
import { sha256 } from "../core/hash.ts";
import { sessions } from "./schema.ts";
import type { Store } from "./store.ts";
import { newSecret } from "./tokens.ts";

export const SESSION_MS = 12 * 3_600_000;

/** Returns the secret that stands for a token in one browser. Only its hash is stored. */
export async function createSession({ db }: Store, token_hash: string): Promise<string> {
  const [secret, now] = [newSecret("sds"), Date.now()];
  await db.batch([
    db.delete(sessions).where(lt(sessions.expires_at, now)),
    db.insert(sessions).values({ hash: sha256(secret), token_hash, expires_at: now + SESSION_MS }),
  ]);
  return secret;
}

/** The hash of the token that a session stands for, while it lasts. */
export async function tokenOfSession({ db }: Store, secret: string): Promise<string | undefined> {
  const [found] = await db
    .select()
    .from(sessions)
    .where(eq(sessions.hash, sha256(secret)));
  return found && found.expires_at > Date.now() ? found.token_hash : undefined;
}

export async function deleteSession({ db }: Store, secret: string): Promise<void> {
  await db.delete(sessions).where(eq(sessions.hash, sha256(secret)));
}
