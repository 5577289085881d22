import { type Context, Hono } from "hono";
import { checkMigrated } from "../../store/migrate.ts";
import { limitSize } from "../admit.ts";
import { api } from "../app.ts";
import { problemOf } from "../problem.ts";
import type { Env } from "../router.ts";

/** The console and MCP reach the API as any client does, with the caller's token, but without a network. */
const inProcess = (c: Context<Env>) => async (path: string, init?: RequestInit) =>
  api.fetch(new Request(new URL(path, c.req.url), init), c.env);

/** Everything that a server answers. All but the API is loaded when it is first asked for. */
export const site = new Hono<Env>()
  .onError((error) => problemOf(error))
  .all("/v1/*", (c) => api.fetch(c.req.raw, c.env))
  .get("/healthz", async (c) => {
    await checkMigrated(c.env.store.client);
    return c.json({ status: "ok" });
  })
  .get("/openapi.json", async (c) => c.json((await import("./openapi.ts")).openApiDocument()))
  .get("/docs", async (c) => c.html((await import("./docs.ts")).docsPage()))
  .all("/mcp", limitSize, async (c) => {
    await c.env.identify(c.req.raw);
    return (await import("../../mcp/http.ts")).handleMcp(c.req.raw, inProcess(c));
  })
  .all("*", limitSize, async (c) => (await import("../../web/console.ts")).handleConsole(c.req.raw, inProcess(c)));
