import { type Child, html } from "../../report/markup.ts";
import { STYLE } from "../../report/style.ts";
import { METHODS, openApiDocument } from "./openapi.ts";

/** The part of JSON Schema that the document uses. */
interface Schema {
  $ref?: string;
  type?: string | string[];
  description?: string;
  default?: unknown;
  enum?: unknown[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  allOf?: Schema[];
  anyOf?: Schema[];
  oneOf?: Schema[];
}

interface Payload {
  description?: string;
  content?: Record<string, { schema: Schema }>;
}

interface Operation {
  operationId: string;
  summary: string;
  description?: string;
  tags: string[];
  "x-roles": string[];
  parameters?: { name: string; in: string; required?: boolean; description?: string; schema: Schema }[];
  requestBody?: Payload;
  responses: Record<string, Payload>;
}

const TONES = { get: "neutral", post: "held", put: "undecided", delete: "broken" };
const OWN_STYLE = `ul.fields { list-style: none; padding-left: 18px } .fields li { padding: 2px 0 }
summary .badge { width: 64px; text-align: center; margin: 0 8px } summary code { margin-right: 12px }
nav { display: flex; flex-wrap: wrap; gap: 4px 16px } .card details > * + * { margin: 10px 0 10px 24px }`;

const between = (parts: Child[], separator: string): Child => parts.map((part, at) => [at > 0 && separator, part]);

function shape(schema: Schema): Child {
  const name = schema.$ref?.split("/").at(-1);
  if (name) return html`<a href="#${name}">${name}</a>`;
  if (schema.allOf) return between(schema.allOf.map(shape), " and ");
  const choices = schema.anyOf ?? schema.oneOf;
  if (choices) return between(choices.map(shape), " or ");
  if (schema.enum) return html`<code>${schema.enum.map((value) => JSON.stringify(value)).join(" | ")}</code>`;
  if (schema.items) return ["list of ", shape(schema.items)];
  const fields = Object.entries(schema.properties ?? {}).map(([key, value]) =>
    field(key, value, schema.required?.includes(key)),
  );
  return [[schema.type ?? "any"].flat().join(" or "), fields.length > 0 && html`<ul class="fields">${fields}</ul>`];
}

function field(name: string, schema: Schema, required = false, note = schema.description): Child {
  const fallback = schema.default !== undefined && ` Default: ${JSON.stringify(schema.default)}.`;
  return html`<li><code><b>${name}${!required && "?"}</b></code> ${shape(schema)} <span class="soft">${note}${fallback}</span></li>`;
}

function payload(title: string, { description, content = {} }: Payload): Child {
  const schema = Object.values(content)[0]?.schema;
  return html`<div><b>${title}</b> ${description} <span class="soft">${Object.keys(content).join(", ")}</span>
    <div>${schema && shape(schema)}</div></div>`;
}

function operation(method: keyof typeof TONES, path: string, each: Operation): Child {
  const parameters = each.parameters?.map((one) =>
    field(`${one.name} (${one.in})`, one.schema, one.required, one.description),
  );
  return html`<details id="${each.operationId}">
    <summary><span class="badge ${TONES[method]}">${method.toUpperCase()}</span><code>${path}</code>${each.summary}</summary>
    <p>${each.description} <span class="soft">Roles: ${each["x-roles"].join(", ")}.</span></p>
    ${parameters && html`<div><b>Parameters</b><ul class="fields">${parameters}</ul></div>`}
    ${each.requestBody && payload("Body", each.requestBody)}
    ${Object.entries(each.responses).map(([status, reply]) => payload(status === "default" ? "Otherwise" : status, reply))}
  </details>`;
}

/** The OpenAPI document as one page, with no script and nothing from another host. */
export function docsPage(): string {
  const { info, paths = {}, components } = openApiDocument();
  const groups = new Map<string, Child[]>();
  for (const [path, item] of Object.entries(paths)) {
    for (const method of METHODS.filter((name) => item[name])) {
      const each = item[method] as unknown as Operation;
      const [tag = ""] = each.tags;
      groups.set(tag, [...(groups.get(tag) ?? []), operation(method, path, each)]);
    }
  }
  const schemas = Object.entries((components?.schemas ?? {}) as Record<string, Schema>);
  const card = (id: string, content: Child) =>
    html`<section class="card" id="${id}"><h2>${id}</h2>${content}</section>`;
  const main = html`<main>
    <h1>${info.title} API</h1>
    <p>${info.description} <a href="/openapi.json">openapi.json</a></p>
    <nav>${[...groups.keys()].map((tag) => html`<a href="#${tag}">${tag}</a>`)}</nav>
    ${[...groups].map(([tag, operations]) => card(tag, operations))}
    ${schemas.map(([name, schema]) => card(name, html`<div>${schema.description} ${shape(schema)}</div>`))}
  </main>`;
  const head = `<meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>Shakedown API</title>`;
  return `<!doctype html><html lang="en"><head>${head}<style>${STYLE}${OWN_STYLE}</style></head><body>${main}</body></html>`;
}
