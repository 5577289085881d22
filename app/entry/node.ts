import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { api } from "../api/app.ts";
import type { Plane } from "../api/router.ts";
import { openFile } from "../store/file.ts";
import { migrate } from "../store/migrate.ts";
import { Signals } from "../store/signals.ts";
import { storeOf } from "../store/store.ts";

export interface LocalPlane {
  fetch(request: Request): Promise<Response>;
  close(): void;
}

/** The control plane inside a CLI, on the home's database. Whoever can open that file needs no token. */
export async function openLocal(home: string): Promise<LocalPlane> {
  mkdirSync(home, { recursive: true, mode: 0o700 });
  const db = await openFile(pathToFileURL(join(home, "shakedown.db")).href);
  await migrate(db.$client);
  const signals = new Signals(200, 30_000);
  const actor = { name: process.env.USER || process.env.USERNAME || "local", role: "admin" } as const;
  const plane: Plane = { store: storeOf(db, signals, { local: true }), identify: () => actor };
  return {
    fetch: async (request) => api.fetch(request, plane),
    close() {
      signals.close();
      db.$client.close();
    },
  };
}
