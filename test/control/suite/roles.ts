import { describe, expect, test } from "vitest";
import { caller } from "../../support/team.ts";

const READERS = "viewer author approver admin";
const AUTHORS = "author approver admin";

/** Written out, and not taken from the code, so that a change of access has to be made twice. */
const ACCESS = {
  "viewer author approver runner admin": ["GET /me"],
  [READERS]: [
    ...["/studies", "/studies/{id}", "/studies/{id}/report", "/runs", "/runs/{id}", "/compare", "/trend"],
    ...["/runs/{id}/events", "/runs/{id}/late-events", "/runs/{id}/report", "/runs/{id}/bundle"],
    ...["/overview", "/halt", "/audit", "/runners", "/locks", "/schedules"],
  ]
    .map((path) => `GET ${path}`)
    .concat("PUT /halt"),
  [AUTHORS]: [
    "POST /studies",
    "POST /studies/{id}/runs",
    "POST /runs/{id}/cancel",
    "POST /schedules",
    "DELETE /schedules/{id}",
  ],
  "approver admin": [
    "POST /studies/{id}/consents",
    "DELETE /studies/{id}/consents",
    "DELETE /studies/{id}/consents/{consent}",
  ],
  "runner admin": ["POST /jobs/claim", "POST /runs/{id}/start", "POST /runs/{id}/heartbeat", "POST /runs/{id}/events"],
  admin: [
    ...["POST /tokens", "GET /tokens", "DELETE /tokens/{id}", "DELETE /runs/{id}/lock", "POST /prune", "DELETE /halt"],
    ...["POST /webhooks", "GET /webhooks", "GET /webhooks/{id}/deliveries", "DELETE /webhooks/{id}"],
  ],
};

const ROUTES = Object.entries(ACCESS).flatMap(([allowed, routes]) => routes.map((route) => [route, allowed]));

export function roles(plane) {
  describe("roles", () => {
    test.each(ROUTES)("%s is for: %s", async (route, allowed) => {
      const [method, path] = route.split(" ");
      const status = async (who) => (await who[method.toLowerCase()](`/v1${path.replace(/{\w+}/g, "none")}`)).status;
      for (const stranger of [undefined, "unknown"]) expect(await status(caller(plane.url, stranger))).toBe(401);
      for (const [role, who] of Object.entries(plane.as)) {
        const expected = allowed.split(" ").includes(role) ? [200, 400, 404, 422] : [403];
        expect(expected, role).toContain(await status(who));
      }
    });

    test("the OpenAPI document lists exactly those routes and roles, and needs no token", async () => {
      const { json, text } = await caller(plane.url).get("/openapi.json");
      const listed = Object.entries(json.paths).flatMap(([path, item]) =>
        Object.entries(item).map(([method, each]) => [
          `${method.toUpperCase()} ${path.slice(3)}`,
          each["x-roles"].join(" "),
        ]),
      );
      expect(listed.sort()).toEqual(ROUTES.toSorted());
      for (const [, name] of text.matchAll(/#\/components\/schemas\/(\w+)/g))
        expect(json.components.schemas).toHaveProperty(name);
    });

    test("the docs load nothing from elsewhere, the console answers, and MCP needs a token", async () => {
      const anyone = caller(plane.url);
      const { text } = await anyone.get("/docs");
      expect(text).toContain("/v1/runs/{id}/report");
      expect(text).not.toMatch(/<script|(src|href)="(https?:)?\/\//);
      expect((await anyone.get("/healthz")).json).toEqual({ status: "ok" });
      expect((await anyone.get("/")).headers.get("content-type")).toContain("text/html");
      const list = { jsonrpc: "2.0", id: 1, method: "tools/list" };
      const headers = { accept: "application/json, text/event-stream" };
      expect((await anyone.post("/mcp", list, headers)).status).toBe(401);
      expect((await plane.as.viewer.post("/mcp", list, headers)).json.result.tools).not.toEqual([]);
    });
  });
}
