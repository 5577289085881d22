import { Hono } from "hono";
import { checkMigrated } from "../../store/migrate.ts";
import { limitSize } from "../admit.ts";
import { api } from "../app.ts";
import { problemOf } from "../problem.ts";
import type { Server } from "../router.ts";
import { consoleBackend, inProcess } from "./in-process.ts";

/** Everything that a server answers. All but the API is loaded when it is first asked for. */
export const site = new Hono<{ Bindings: Server }>()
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
    return (await import("../../mcp/http.ts")).handleMcp(c.req.raw, inProcess(c.req.raw, c.env));
  })
  .all("*", limitSize, async (c) => {
    const { handleConsole } = await import("../../web/console.ts");
    return handleConsole(c.req.raw, consoleBackend(c.req.raw, c.env));
  });
