import { type Context, Hono } from "hono";
import * as z from "zod";
import { messageOf, Refusal } from "../../../app/core/errors.ts";
import { NetworkFault } from "../../../app/core/faults/index.ts";
import { guard, limitBody } from "./guard.ts";
import type { Hosted } from "./hosted.ts";
import { metrics } from "./metrics.ts";
import type { Registry } from "./registry.ts";
import { readToxic } from "./toxics.ts";
import { ApiError, bodyOf, DeadlineMs, read } from "./wire.ts";

/** Clients check it, so it is the version of Toxiproxy whose API this is. */
const API_VERSION = "2.12.0";

const Renewal = z.strictObject({ deadline_ms: DeadlineMs });
const NewFault = Renewal.extend({ fault: NetworkFault, seed: z.number().optional(), stream: z.string().optional() });

function problem(error: unknown) {
  const ourInput = error instanceof Refusal && ["invalid-address", "unsuitable-fault"].includes(error.failure.type);
  // Toxiproxy answers 500 for a port that it cannot bind.
  return { error: messageOf(error), status: error instanceof ApiError ? error.status : ourInput ? 400 : 500 } as const;
}

/** Toxiproxy's routes, and ours: `faults` and `metrics`. */
export function createApi(registry: Registry, token: string | undefined): Hono {
  const proxyOf = (c: Context) => registry.get(c.req.param("proxy") ?? "");
  const api = new Hono()
    .onError((error, c) => c.json(problem(error), problem(error).status))
    .use(guard(token), limitBody);

  api.get("/version", (c) => c.json({ version: API_VERSION }));
  api.get("/metrics", (c) => c.text(metrics([...registry.proxies.values()])));
  api.post("/reset", async (c) => {
    await registry.reset();
    return c.body(null, 204);
  });
  api.post("/populate", async (c) => {
    const proxies: Hosted[] = [];
    try {
      await registry.populate(await bodyOf(c.req), proxies);
      return c.json({ proxies }, 201);
    } catch (error) {
      return c.json({ ...problem(error), proxies: proxies.length > 0 ? proxies : null }, problem(error).status);
    }
  });

  api
    .get("/proxies", (c) => c.json(Object.fromEntries(registry.proxies)))
    .post(async (c) => c.json(await registry.create(await bodyOf(c.req)), 201));

  api
    .get("/proxies/:proxy", (c) => c.json(proxyOf(c)))
    .delete(async (c) => {
      await registry.remove(c.req.param("proxy"));
      return c.body(null, 204);
    })
    .on(["POST", "PATCH"], "/proxies/:proxy", async (c) =>
      c.json(await registry.update(proxyOf(c).relay.name, await bodyOf(c.req))),
    );

  api
    .get("/proxies/:proxy/toxics", (c) => c.json(proxyOf(c).showToxics()))
    .post(async (c) => {
      const proxy = proxyOf(c);
      const { toxic, deadlineMs } = readToxic(await bodyOf(c.req));
      if (proxy.hasToxic(toxic.name)) throw new ApiError(409, "toxic already exists");
      proxy.setToxic(toxic, deadlineMs);
      return c.json(proxy.showToxic(toxic.name));
    });

  api
    .get("/proxies/:proxy/toxics/:name", (c) => c.json(proxyOf(c).showToxic(c.req.param("name"))))
    .delete((c) => {
      proxyOf(c).toxic(c.req.param("name")).armed.end("lifted");
      return c.body(null, 204);
    })
    .on(["POST", "PATCH"], "/proxies/:proxy/toxics/:name", async (c) => {
      const [proxy, name] = [proxyOf(c), c.req.param("name")];
      proxy.toxic(name);
      const { toxic, deadlineMs } = readToxic(await bodyOf(c.req), proxy.toxic(name).toxic);
      proxy.setToxic(toxic, deadlineMs);
      return c.json(proxy.showToxic(name));
    });

  api.get("/proxies/:proxy/faults", (c) => c.json(proxyOf(c).showFaults()));

  api
    .get("/proxies/:proxy/faults/:id", (c) => c.json(proxyOf(c).showFault(c.req.param("id"))))
    .put(async (c) => {
      const id = c.req.param("id");
      const { fault, seed, stream = id, deadline_ms } = read(NewFault, await bodyOf(c.req));
      proxyOf(c).addFault(id, fault, { seed, stream, deadlineMs: deadline_ms });
      return c.json(proxyOf(c).showFault(id), 201);
    })
    .patch(async (c) => {
      const { deadline_ms } = read(Renewal, await bodyOf(c.req));
      proxyOf(c).fault(c.req.param("id")).renew(deadline_ms);
      return c.json(proxyOf(c).showFault(c.req.param("id")));
    })
    .delete((c) => {
      proxyOf(c).fault(c.req.param("id")).end("lifted");
      return c.json(proxyOf(c).showFault(c.req.param("id")));
    });

  for (const path of new Set(api.routes.flatMap(({ method, path }) => (method === "ALL" ? [] : path)))) {
    api.all(path, () => {
      throw new ApiError(405, "method not allowed");
    });
  }
  return api.notFound((c) => c.json({ error: "no such route", status: 404 }, 404));
}
