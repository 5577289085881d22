import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { api } from "../api/app.ts";
import { type Admission, checkAdminToken } from "../api/bearer.ts";
import type { Plane } from "../api/router.ts";
import { messageOf, Refusal } from "../core/errors.ts";
import type { FileOptions } from "../store/file.ts";
import { migrate } from "../store/migrate.ts";
import { openDatabase } from "../store/open.ts";
import { Signals } from "../store/signals.ts";
import { type Database, storeOf } from "../store/store.ts";

export interface Location {
  /** A path, or a `file:`, `libsql:` or `https:` URL. */
  database: string;
  databaseToken?: string | undefined;
}

export const homeDatabase = (home: string): string => join(home, "shakedown.db");

async function open(
  { database, databaseToken }: Location,
  options?: FileOptions,
): Promise<{ db: Database; applied: string[] }> {
  const isPath = !/^(file|libsql|https?):/.test(database);
  try {
    if (isPath && !existsSync(database)) {
      mkdirSync(dirname(database), { recursive: true, mode: 0o700 });
      // It holds captured output and webhook secrets. SQLite gives its other files the same mode.
      writeFileSync(database, "", { flag: "a", mode: 0o600 });
    }
    const db = await openDatabase(isPath ? pathToFileURL(database).href : database, databaseToken, options);
    return { db, applied: await migrate(db.$client) };
  } catch (error) {
    if (error instanceof Refusal) throw error;
    const advice = isPath
      ? "Check that it is a database, and can be written"
      : "Check it, and SHAKEDOWN_DATABASE_TOKEN";
    const message = `Could not open the database ${database.split("?")[0]}: ${messageOf(error)}. ${advice}.`;
    throw new Refusal({ stage: "storage", type: "database-unavailable", message });
  }
}

/** The control plane inside a CLI, on the home's database. Whoever can open that file needs no token. */
export async function openLocal(home: string) {
  const { db } = await open({ database: homeDatabase(home) }, { offThread: true });
  const signals = new Signals(200, 30_000);
  const actor = { name: (process.env.USER || process.env.USERNAME || "local").toLowerCase(), role: "admin" } as const;
  const plane: Plane = { store: storeOf(db, signals, { local: true }), identify: () => actor };
  return {
    fetch: async (request: Request): Promise<Response> => api.fetch(request, plane),
    async close(): Promise<void> {
      signals.close();
      await db.$client.close();
    },
  };
}

/** Returns the names of the migrations that were applied. */
export async function migrateDatabase(location: Location): Promise<string[]> {
  const { db, applied } = await open(location);
  await db.$client.close();
  return applied;
}

const LOOPBACK = /^(localhost|127(\.\d+){3}|::1)$/;

export async function serve(options: Location & Admission & { host: string; port: number }) {
  const exposed = !LOOPBACK.test(options.host);
  if (exposed) checkAdminToken(options.adminToken);
  const [{ createAdaptorServer }, { host }] = await Promise.all([
    import("@hono/node-server"),
    import("../api/host.ts"),
  ]);
  const { db } = await open(options);
  const hosted = host(db, options);
  const server = createAdaptorServer({ fetch: hosted.fetch }) as Server;
  // Longer than a runner or a load balancer keeps an idle connection, so that it is never we who close it mid-request.
  server.keepAliveTimeout = 75_000;

  async function close(): Promise<void> {
    const closed = once(server.close(), "close");
    await hosted.drain();
    const cut = setTimeout(() => server.closeAllConnections(), 500);
    await closed;
    clearTimeout(cut);
    await db.$client.close();
  }

  try {
    await once(server.listen({ port: options.port, host: options.host, backlog: 2048 }), "listening");
  } catch (error) {
    await close();
    const message = `Could not listen on ${options.host}:${options.port}: ${messageOf(error)}. Choose another --port or --host.`;
    throw new Refusal({ stage: "start", type: "port-unavailable", message });
  }
  const { address, port } = server.address() as AddressInfo;
  const url = `http://${address.includes(":") ? `[${address}]` : address}:${port}`;
  return { url, exposed, firstToken: await hosted.firstToken(), close };
}
