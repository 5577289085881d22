import { createRoute } from "@hono/zod-openapi";
import * as z from "zod";
import { listTable } from "../../store/page.ts";
import { ROLES, tokens as table } from "../../store/schema.ts";
import { createToken, revokeToken, type TokenRow } from "../../store/tokens.ts";
import { access, body, json, page, paging, params, problems, router } from "../router.ts";
import { Time, time, timeOrNull } from "../views.ts";

const Actor = z.object({ name: z.string(), role: z.enum(ROLES) });
const Token = Actor.extend({
  token_id: z.string(),
  created_at: Time,
  expires_at: Time.nullable(),
  revoked_at: Time.nullable(),
}).meta({ id: "Token" });

const Wanted = z.strictObject({
  // One person must not become two by a capital or a second way to write an accent.
  name: z
    .string()
    .trim()
    .toLowerCase()
    .normalize()
    .regex(/^\P{C}{1,100}$/u, "use 1 to 100 visible characters")
    .describe("Tokens of one name, in any case, are one person."),
  role: z.enum(ROLES),
  expires_in_ms: z.int().min(1).max(1e12).optional(),
});

const view = (row: TokenRow) => ({
  token_id: row.id,
  name: row.name,
  role: row.role,
  created_at: time(row.created_at),
  expires_at: timeOrNull(row.expires_at),
  revoked_at: timeOrNull(row.revoked_at),
});

const me = createRoute({
  method: "get",
  path: "/me",
  summary: "Say whose token this is",
  ...access("anyone"),
  responses: { 200: json(Actor, "The person and role"), ...problems },
});

const create = createRoute({
  method: "post",
  path: "/tokens",
  summary: "Create a token",
  ...access("admin"),
  request: { body: body(Wanted) },
  responses: { 201: json(Token.extend({ token: z.string() }), "The token, shown this once"), ...problems },
});

const list = createRoute({
  method: "get",
  path: "/tokens",
  summary: "List tokens",
  ...access("admin"),
  request: { query: paging },
  responses: { 200: page(Token), ...problems },
});

const revoke = createRoute({
  method: "delete",
  path: "/tokens/{id}",
  summary: "Revoke a token",
  ...access("admin"),
  request: { params },
  responses: { 200: json(Token, "The token, revoked"), ...problems },
});

export const tokens = router()
  .openapi(me, (c) => c.json(c.var.call.actor, 200))
  .openapi(create, async (c) => {
    const { row, token } = await createToken(c.var.call, c.req.valid("json"));
    return c.json({ token, ...view(row) }, 201);
  })
  .openapi(list, async (c) => c.json(await listTable(c.var.call, table, c.req.valid("query"), view), 200))
  .openapi(revoke, async (c) => c.json(view(await revokeToken(c.var.call, c.req.valid("param").id)), 200));
