import { OpenAPIHono } from "@hono/zod-openapi";
import type { Context, TypedResponse } from "hono";
import { createMiddleware } from "hono/factory";
import * as z from "zod";
import type { Role } from "../store/schema.ts";
import { type Call, Denial, type Store } from "../store/store.ts";
import { Problem } from "./problem.ts";

/** What an entry file hands to the app with each request. */
export interface Plane {
  store: Store;
  /** Who a request is from. Throws a `Denial` if nobody. */
  identify(request: Request): Promise<Call["actor"]> | Call["actor"];
}

/** A plane that others reach over HTTP. */
export interface Server extends Plane {
  /** Who holds the token with this hash, if it is in force. The request counts against its rate. */
  admit(tokenHash: string, request: Request): Promise<Call["actor"] | undefined>;
}

export type Env = { Bindings: Plane; Variables: { call: Call } };

export const router = () =>
  new OpenAPIHono<Env>({
    defaultHook(result) {
      if (result.success) return;
      const faults = result.error.issues
        .slice(0, 5)
        .map((issue) => `${issue.path.join(".") || "body"}: ${issue.message}`);
      throw new Denial(400, "bad-request", `${faults.join("; ")}. The API is described at /docs.`);
    },
  });

const ACCESS = {
  anyone: ["viewer", "author", "approver", "runner", "admin"],
  viewer: ["viewer", "author", "approver", "admin"],
  author: ["author", "approver", "admin"],
  approver: ["approver", "admin"],
  runner: ["runner", "admin"],
  admin: ["admin"],
} satisfies Record<string, Role[]>;

export function allow(least: keyof typeof ACCESS) {
  const roles: Role[] = ACCESS[least];
  return createMiddleware<Env>((c, next) => {
    const { role } = c.var.call.actor;
    if (roles.includes(role)) return next();
    throw new Denial(403, "forbidden", `This token's role is ${role}. Use one of: ${roles.join(", ")}.`);
  });
}

/** Enforces who may call an operation, and says the same in the OpenAPI document. */
export const access = (least: keyof typeof ACCESS) => ({
  middleware: allow(least),
  security: [{ token: [] }],
  "x-roles": ACCESS[least],
});

export const json = <Schema extends z.ZodType>(schema: Schema, description: string) => ({
  description,
  content: { "application/json": { schema } },
});

export const body = <Schema extends z.ZodType>(schema: Schema) => ({
  required: true as const,
  content: { "application/json": { schema } },
});

/** A body that may be left out, as `curl -X POST` does. */
export const optionalBody = <Schema extends z.ZodType>(schema: Schema) => ({ ...body(schema), required: false });

/** Documents further media types, and leaves a typed client with the JSON one. */
export function alsoAs<Content extends object>(content: Content, ...types: string[]): Content {
  return { ...content, ...Object.fromEntries(types.map((type) => [type, { schema: { type: "string" } }])) };
}

/** Any operation can fail this way. Typed as nothing, so that a client's types are those of success. */
export const problems: Record<never, never> = {
  default: { description: "Refused, with the cause", content: { "application/problem+json": { schema: Problem } } },
};

export const deleted = { 200: json(z.object({ deleted: z.string() }), "Its id"), ...problems };

export const params = z.object({ id: z.string().max(100) });

export const paging = z.object({
  limit: z.coerce.number<string | number>().int().min(1).max(200).default(50),
  cursor: z
    .string()
    .regex(/^\d{1,15}$/, "use a page's next_cursor")
    .optional(),
});

export const page = <Item extends z.ZodType>(item: Item) =>
  json(z.object({ items: z.array(item), next_cursor: z.string().nullable() }), "A page, newest first");

/** Serves text as it is. JSON that is stored as text is not parsed on its way out. */
export function stored(c: Context, text: string | ReadableStream, type = "application/json") {
  const response = c.body(text, 200, { "content-type": type });
  return response as unknown as Response & TypedResponse<never, 200, "json">;
}
