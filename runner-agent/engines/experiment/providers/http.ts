import { Refusal } from "../../../../app/core/errors.ts";
import type { Provider } from "../../../../app/core/kinds/experiment/file.ts";
import { substitute, substituteArguments } from "../../../../app/core/kinds/experiment/substitute.ts";
import {
  exactJson,
  isMap,
  mapValues,
  parseNumber,
  spell,
  type Values,
} from "../../../../app/core/kinds/experiment/values.ts";
import { ActivityFailed, type Scope } from "../scope.ts";
import type { Invocation } from "./invoke.ts";
import { type HttpRequest, send } from "./send.ts";

/** A list repeats its key, and null is left out. */
function form(args: unknown): string {
  if (typeof args === "string") return args;
  const pairs = (isMap(args) ? Object.entries(args) : Array.isArray(args) ? args : []) as [unknown, unknown][];
  const fields = pairs.flatMap(([key, value]) => {
    const items = isMap(value) ? Object.keys(value) : [value].flat();
    return items.flatMap((item) => (item === null ? [] : [[spell(key), spell(item)]]));
  });
  return new URLSearchParams(fields).toString();
}

function seconds(value: unknown): number | undefined {
  if (value === undefined || value === null) return undefined;
  const number = parseNumber(spell(value));
  if (number >= 0) return number;
  throw new Error(`The timeout ${JSON.stringify(value)} is not a number of seconds.`);
}

export async function runHttp(
  scope: Scope,
  provider: Extract<Provider, { type: "http" }>,
  { signal, extra }: Invocation,
) {
  const filled = substituteArguments(provider.arguments ?? null, scope);
  const args = extra && (filled === null || isMap(filled)) ? { ...filled, ...extra } : filled;
  const written = Object.entries(substitute(provider.headers ?? {}, scope) as Values).filter(
    ([, value]) => value !== null,
  );
  const headers = mapValues(Object.fromEntries(written), spell);
  const timeout = [substitute(provider.timeout, scope)].flat().map(seconds);
  const request: HttpRequest = {
    url: spell(substitute(provider.url, scope)).trim(),
    method: provider.method?.toUpperCase() ?? "GET",
    headers,
    timeout: [timeout[0], timeout.at(-1)],
    verify: provider.verify_tls ?? true,
    retries: provider.max_retries ?? 0,
  };
  if (request.method === "GET") request.query = form(args);
  else if (headers["Content-Type"] === "application/json") request.body = args === null ? undefined : exactJson(args);
  else {
    request.body = form(args) || undefined;
    const typed = Object.keys(headers).some((name) => name.toLowerCase() === "content-type");
    if (request.body && typeof args !== "string" && !typed)
      headers["Content-Type"] = "application/x-www-form-urlencoded";
  }

  const { status, text, ...reply } = await send(scope, request, signal).catch((error) => {
    throw error instanceof Refusal ? new ActivityFailed(error.message) : error;
  });
  const isJson = Object.entries(reply.headers).some(
    ([name, value]) => /^content-type$/i.test(name) && value === "application/json",
  );
  try {
    return { status, headers: reply.headers, body: isJson && text !== "" ? JSON.parse(text) : text };
  } catch {
    throw new Error(`${request.url} answered with the type application/json, and a body that is not JSON.`);
  }
}
