import type { Client } from "@libsql/client";
import { messageOf, Refusal } from "../core/errors.ts";
import migrations from "./migrations.json" with { type: "json" };
import { Denial } from "./store.ts";

async function versionOf(client: Client): Promise<number> {
  try {
    return Number((await client.execute("select count(*) from migrations")).rows[0]?.[0]);
  } catch (error) {
    if (messageOf(error).includes("no such table")) return 0;
    throw error;
  }
}

/** For a runtime that does not migrate as it starts. */
export async function checkMigrated(client: Client): Promise<void> {
  if ((await versionOf(client)) >= migrations.length) return;
  throw new Denial(503, "not-migrated", "The database is not up to date. Run `shakedown migrate --database URL`.");
}

/** Brings a database up to date, and returns the names of the migrations applied. Several may do so at once. */
export async function migrate(client: Client): Promise<string[]> {
  const version = await versionOf(client);
  if (version > migrations.length) {
    const message = "A newer Shakedown has written this database. Upgrade Shakedown, or use another database.";
    throw new Refusal({ stage: "storage", type: "newer-database", message });
  }
  const pending = migrations.slice(version);
  if (pending.length === 0) return [];
  const statements = pending.flatMap(({ name, statements }) => [
    { sql: "insert into migrations values (?)", args: [name] },
    ...statements,
  ]);
  try {
    await client.batch(["create table if not exists migrations (name text primary key)", ...statements], "write");
  } catch (error) {
    if ((await versionOf(client)) === migrations.length) return [];
    throw error;
  }
  return pending.map(({ name }) => name);
}
