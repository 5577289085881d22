import { createClient } from "@libsql/client/http";
import { drizzle } from "drizzle-orm/libsql/http";
import type { Database } from "./store.ts";

/** Turso, or any libSQL server. Each statement or batch is one HTTP request. */
export const openRemote = (url: string, authToken?: string): Database =>
  drizzle({ client: createClient({ url, authToken }) });
