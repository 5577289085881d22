import * as z from "zod";

const TOKEN = /^[!#$%&'*+.^_`|~\w-]+$/;

export const HeaderName = z.string().regex(TOKEN, "expected a header name, such as Retry-After");
export const HeaderValue = z
  .union([z.string(), z.number(), z.boolean()])
  .transform((value) => String(value).trim())
  .refine((value) => !/[^\t -~\u0080-\uffff]/.test(value), "a header's value must be one line of text");

/** Names are folded to lower case, so that either spelling freezes to one plan. */
export const HeaderMap = z
  .record(HeaderName, HeaderValue)
  .transform((headers) => Object.fromEntries(Object.entries(headers).map(([name, v]) => [name.toLowerCase(), v])));

/** `X-Tenant: blue`, or a name alone for any value. */
function headerLine(written: unknown): unknown {
  if (typeof written !== "string") return written;
  const [name = "", ...value] = written.split(":");
  return { [name.trim()]: value.length > 0 ? value.join(":") : "*" };
}

/** Narrows a fault to some calls. In `path`, `header` and `name`, `*` stands for any text. */
export const Match = z.strictObject({
  method: z.string().regex(TOKEN, "expected one HTTP method, such as POST").toUpperCase().optional(),
  path: z.string().regex(/^[/*]/, "expected a path that starts with /, such as /pay or /orders/*").optional(),
  header: z.preprocess(headerLine, HeaderMap).optional(),
  contains: z.string().min(1).optional(),
  name: z.string().min(1).toLowerCase().optional(),
});
export type Match = z.output<typeof Match>;

/** The protocol in which each key can be seen. */
export const MATCH_PROTOCOL = { method: "http", path: "http", header: "http", contains: "tcp", name: "udp" } as const;

export function describeMatch({ method, path, header = {}, contains, name }: Match): string {
  const headers = Object.entries(header).map(([key, value]) => `with ${key}: ${value}`);
  const parts = [method, path, ...headers, contains && `calls that hold ${JSON.stringify(contains)}`, name];
  return parts.filter(Boolean).join(" ");
}
