import { and, eq, isNull } from "drizzle-orm";
import { sha256 } from "../core/hash.ts";
import { type Role, tokens } from "./schema.ts";
import { type Call, Denial, newId, notFound, type Store } from "./store.ts";
import { write } from "./write.ts";

export type TokenRow = typeof tokens.$inferSelect;

export const newSecret = (prefix: string) =>
  `${prefix}_${(crypto.randomUUID() + crypto.randomUUID()).replaceAll("-", "")}`;

/** Only its hash is stored, so this is the one time that the token can be shown. */
export async function createToken(call: Call, wanted: { name: string; role: Role; expires_in_ms?: number }) {
  const { name, role, expires_in_ms } = wanted;
  const token = newSecret("sdt");
  const [id, hash, created_at] = [newId("tok", call), sha256(token), Date.now()];
  const expires_at = expires_in_ms === undefined ? null : created_at + expires_in_ms;
  await write(
    call,
    { action: "token.created", subject: id, detail: { name, role } },
    call.db.insert(tokens).values({ id, created_at, hash, name, role, expires_at }).onConflictDoNothing(),
  );
  const row = await getToken(call, id);
  if (row.hash === hash) return { row, token };
  throw new Denial(
    409,
    "already-created",
    `This request has made ${id}, which is shown only once. Revoke it and make another.`,
  );
}

async function getToken({ db }: Store, id: string): Promise<TokenRow> {
  const [row] = await db.select().from(tokens).where(eq(tokens.id, id));
  if (!row) throw notFound("token", id, "token list");
  return row;
}

export async function revokeToken(call: Call, id: string): Promise<TokenRow> {
  await write(
    call,
    { action: "token.revoked", subject: id },
    call.db
      .update(tokens)
      .set({ revoked_at: Date.now() })
      .where(and(eq(tokens.id, id), isNull(tokens.revoked_at))),
  );
  return getToken(call, id);
}

// Plain SQL, as this runs before every request.
const IN_FORCE = "revoked_at is null and (expires_at is null or expires_at > ?)";

export async function bearerOf({ client }: Store, hash: string): Promise<Call["actor"] | undefined> {
  const query = { sql: `select name, role from tokens where hash = ? and ${IN_FORCE}`, args: [hash, Date.now()] };
  const [row] = (await client.execute(query)).rows;
  return row && { name: row.name as string, role: row.role as Role };
}

export async function hasAdmin({ client }: Store): Promise<boolean> {
  const query = { sql: `select 1 from tokens where role = 'admin' and ${IN_FORCE} limit 1`, args: [Date.now()] };
  return (await client.execute(query)).rows.length > 0;
}
