import { checkAdminToken } from "../api/bearer.ts";
import { host } from "../api/host.ts";
import { migrate } from "../store/migrate.ts";
import { openDatabase } from "../store/open.ts";

// All that is used of Deno, which spares the build its types.
declare const Deno: {
  env: { get(name: string): string | undefined };
  serve(
    options: { hostname: string; port: number },
    handler: (request: Request) => Response | Promise<Response>,
  ): { shutdown(): Promise<void> };
  addSignalListener(signal: "SIGINT" | "SIGTERM", listener: () => void): void;
  exit(): never;
};

const setting = (name: string) => Deno.env.get(name)?.trim() || undefined;

const adminToken = setting("SHAKEDOWN_ADMIN_TOKEN");
checkAdminToken(adminToken);
const url = setting("SHAKEDOWN_DATABASE");
if (!url) throw new Error("Set SHAKEDOWN_DATABASE to a libsql: or file: URL.");
const db = await openDatabase(url, setting("SHAKEDOWN_DATABASE_TOKEN"));
await migrate(db.$client);

const hosted = host(db, { adminToken, rateLimit: Number(setting("SHAKEDOWN_RATE_LIMIT")) || undefined });
const address = { hostname: setting("SHAKEDOWN_HOST") ?? "127.0.0.1", port: Number(setting("PORT") ?? 7420) };
const server = Deno.serve(address, hosted.fetch);
const token = await hosted.firstToken();
if (token) console.log(`The first admin token, shown only this once: ${token}`);

for (const signal of ["SIGINT", "SIGTERM"] as const) {
  Deno.addSignalListener(signal, () => Promise.all([hosted.drain(), server.shutdown()]).then(() => Deno.exit()));
}
