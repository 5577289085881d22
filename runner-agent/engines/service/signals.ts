import { isRecord } from "../../../app/core/document.ts";
import type { Signal } from "../../../app/core/kinds/service/spec.ts";
import { get } from "./get.ts";
import { howItEnded, lastLine, type Run } from "./run.ts";

/** Takes one sample, or throws why it could not. */
export type Reader = () => Promise<number>;

const excerpt = (text: string) => JSON.stringify(text.trim().slice(0, 100));

/** Strict, since `Number("")` is 0, and missing evidence must never read as zero. */
export function toNumber(value: unknown): number {
  if (typeof value === "boolean") return Number(value);
  const text = typeof value === "string" ? value.trim() : (JSON.stringify(value) ?? "nothing");
  const number = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?%?$/i.test(text) ? Number.parseFloat(text) : Number.NaN;
  if (Number.isFinite(number)) return number;
  throw new Error(`expected a number, and got ${excerpt(text)}`);
}

/** `path` is `queue.depth`, `$.workers[0].busy` or `/queue/depth`. */
export function pick(json: unknown, path: string): unknown {
  const keys = path.startsWith("/") ? path.split("/") : path.replace(/^\$/, "").split(/[.[\]'"]/);
  return keys.filter(Boolean).reduce((value, key) => {
    if (typeof value === "object" && value !== null && Object.hasOwn(value, key))
      return (value as Record<string, unknown>)[key];
    throw new Error(`the answer has nothing at ${path}`);
  }, json);
}

/** The one value of an instant query. */
export function prometheusValue(answer: unknown): number {
  const result = pick(answer, "data.result");
  if (pick(answer, "data.resultType") === "scalar") return toNumber(pick(result, "1"));
  if (!Array.isArray(result) || result.length === 0) throw new Error("the query matches no series");
  if (result.length > 1) throw new Error(`the query gives ${result.length} series; wrap it in sum(), max() or min()`);
  if (isRecord(result[0]) && "values" in result[0])
    throw new Error("the query gives a range; wrap it in rate() or max_over_time()");
  return toNumber(pick(result, "0.value.1"));
}

function parse(body: string): unknown {
  try {
    return JSON.parse(body);
  } catch {
    throw new Error(`expected JSON, and got ${excerpt(body)}`);
  }
}

/** Prometheus puts the cause under `error`, after an envelope that would fill the excerpt. */
function complaint(body: string): string {
  const [, cause] = /"error": *"((?:[^"\\]|\\.){1,300})"/.exec(body) ?? [];
  return cause?.replaceAll('\\"', '"') ?? excerpt(body);
}

export function readerFor(
  run: Run,
  name: string,
  { prometheus, http, command = "", env, timeout }: Signal,
  stop: AbortSignal,
): Reader {
  const source = prometheus ?? http;
  if (!source) {
    const launch = {
      ...run.values.command(command, env),
      name: `signal ${name}`,
      timeoutMs: timeout,
      signal: stop,
      record: false,
    };
    return async () => {
      const child = run.context.spawn(launch);
      const exit = await child.exited;
      if (exit.code !== 0 || exit.timedOut) throw new Error(`its command ${howItEnded(exit)}${lastLine(child.tail())}`);
      return toNumber(run.context.redact(exit.stdout.trim().split("\n").at(-1) ?? ""));
    };
  }

  const url = new URL(run.target(source.url));
  if (prometheus) {
    url.pathname = url.pathname.replace(/(\/api\/v1(\/query)?)?\/*$/, "/api/v1/query");
    url.searchParams.set("query", run.values.text(prometheus.query));
  }
  const headers = run.values.within(source.headers);
  return async () => {
    const answer = await get(url.href, headers, timeout, stop);
    // An error quotes the start of the body, and half a secret would no longer be recognised.
    const quotable = () => run.context.redact(answer.body.slice(0, 10_000));
    if (answer.status >= 300) throw new Error(`HTTP ${answer.status}: ${complaint(quotable())}`);
    if (!prometheus && http?.path === undefined) return toNumber(quotable());
    const json = parse(/^\s*[[{]/.test(answer.body) ? answer.body : quotable());
    return prometheus ? prometheusValue(json) : toNumber(pick(json, http?.path ?? ""));
  };
}
