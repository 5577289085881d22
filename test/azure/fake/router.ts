import { randomUUID } from "node:crypto";
import * as z from "zod";

export const failure = (status, code, message = code) => ({ status, body: { error: { code, message } } });
export const ok = (body) => ({ status: 200, body });
export const NOT_FOUND = failure(404, "ResourceNotFound");

/** Routes as ARM does, and notes in `violations` whatever Azure would turn away. */
export function router() {
  const routes = [];
  const violations = [];
  const operations = new Map();
  const refuse = (status, why) => {
    violations.push(why);
    return failure(status, "BadRequest", why);
  };

  /** `:name` is one segment and `*name` several. A route with no `schema` takes no body. */
  function route(method, pattern, version, handler, schema: z.ZodType = z.undefined()) {
    const shape = new RegExp(`^${pattern.replace(/:(\w+)/g, "(?<$1>[^/]+)").replace(/\*(\w+)/g, "(?<$1>/.+)")}$`, "i");
    routes.push({ method, shape, version, handler, schema });
  }

  function handle({ method, url: href, body }) {
    const url = new URL(href);
    const path = decodeURI(url.pathname);
    const candidates = routes.filter(({ shape }) => shape.test(path));
    const found = candidates.find((each) => each.method === method);
    if (!found) return refuse(candidates.length > 0 ? 405 : 404, `no route for ${method} ${path}`);
    if (url.searchParams.get("api-version") !== found.version) return refuse(400, `wrong api-version in ${href}`);
    const parsed = found.schema.safeParse(body ?? undefined);
    if (!parsed.success) return refuse(400, `bad body for ${method} ${path}: ${parsed.error.message}`);
    return found.handler({ ...found.shape.exec(path).groups, path, url, body: parsed.data, refuse });
  }

  /** A long-running operation, which is still at work when first asked. Its link is signed. */
  function operation(url, header, { status = 202, body = undefined, done = () => {}, result = undefined } = {}) {
    const id = randomUUID();
    const kind = header === "location" ? "operationResults" : "operationStatuses";
    const link = `${url.origin}/subscriptions/s/providers/Microsoft.Chaos/locations/eastus2/${kind}/${id}?api-version=2026-05-01-preview&s=a%2Bb%2f~c%3D`;
    operations.set(id, { link, done, result, asked: 0 });
    return { status, body, headers: { [header]: link, "retry-after": "0" } };
  }

  route(
    "GET",
    "/subscriptions/s/providers/Microsoft.Chaos/locations/eastus2/:kind/:id",
    "2026-05-01-preview",
    ({ kind, id, url }) => {
      const known = operations.get(id);
      if (known?.link !== url.href) return refuse(404, `a signed link was rewritten: ${url}`);
      if (known.result) return ok(known.result);
      const working = ++known.asked === 1;
      if (known.asked === 2) known.done();
      const headers = { "retry-after": "0" };
      if (kind === "operationResults") return { status: working ? 202 : 204, headers };
      return { status: 200, headers, body: { status: working ? "InProgress" : "Succeeded" } };
    },
  );

  return { route, handle, operation, violations };
}

/** Two items a page. */
export function page(url, items) {
  const from = Number(url.searchParams.get("continuationToken") ?? 0);
  const next = new URL(url);
  next.searchParams.set("continuationToken", String(from + 2));
  return ok({ value: items.slice(from, from + 2), nextLink: from + 2 < items.length ? next.href : null });
}
