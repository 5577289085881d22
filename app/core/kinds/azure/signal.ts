import * as z from "zod";
import { Guid, ResourceId, same } from "./resource-id.ts";

const AGGREGATIONS = ["Average", "Minimum", "Maximum", "Total", "Count"] as const;

const MetricSource = z.strictObject({
  metric: z.string().trim().min(1).max(300),
  /** An id, or the name of a discovered resource. Null stands for the only resource in scope. */
  resource: z
    .string()
    .trim()
    .toLowerCase()
    .min(1)
    .refine(
      (text) => !text.includes("/") || ResourceId.safeParse(text).success,
      "expected a resource's name or its whole id",
    )
    .transform((text) => text.replace(/\/$/, ""))
    .nullable()
    .default(null),
  aggregation: z
    .preprocess((text) => AGGREGATIONS.find((each) => same(String(text).trim(), each)) ?? text, z.enum(AGGREGATIONS))
    .default("Average"),
  namespace: z.string().min(1).max(300).nullable().default(null),
  filter: z.string().min(1).max(2000).nullable().default(null),
});
export type MetricSource = z.output<typeof MetricSource>;

const LogSource = z.strictObject({ logs: Guid, query: z.string().trim().min(1).max(20_000) });
export type LogSource = z.output<typeof LogSource>;

export type SignalSource = MetricSource | LogSource;

function longForm(written: unknown, context: z.RefinementCtx): unknown {
  if (typeof written !== "string") return written;
  const [, metric, resource, aggregation] = /^metrics:([^@|]+)(?:@([^|]+))?(?:\|(.+))?$/i.exec(written.trim()) ?? [];
  if (metric) return { metric, resource, aggregation };
  const [, logs, query] = /^logs:([^#]+)#(.+)$/is.exec(written.trim()) ?? [];
  if (logs) return { logs, query };
  const message = 'expected "metrics:<name>[@<resource>][|<aggregation>]" or "logs:<workspace id>#<query>"';
  context.addIssue({ code: "custom", message });
  return z.NEVER;
}

export const SignalSource = z.preprocess(longForm, z.union([MetricSource, LogSource]));

export function formatSource(source: SignalSource): string {
  if ("logs" in source) return `logs:${source.logs}#${source.query}`;
  const extras = [source.namespace && ` in ${source.namespace}`, source.filter && ` where ${source.filter}`];
  return `metrics:${source.metric}${source.resource ? `@${source.resource}` : ""}|${source.aggregation}${extras.filter(Boolean).join("")}`;
}

/** Will the query have a column called `signal` or `value`? Null when it keeps its table's own columns. */
export function yields({ query }: LogSource, signal: string): boolean | null {
  if (!/\|\s*(summarize|project|count)(\s|$)/.test(query) && !/\bextend\b|project-rename/.test(query)) return null;
  const words = query.split(/[^\p{L}\p{N}_.-]+/u);
  if (words.some((word) => same(word, signal) || same(word, "value"))) return true;
  return /\|\s*(summarize|project)\s/.test(query) && !same(signal, "count_") ? false : null;
}

/** The signals whose queries cannot be told to yield them. */
export const opaqueQueries = (signals: Record<string, SignalSource>): string[] =>
  Object.entries(signals).flatMap(([name, source]) => ("logs" in source && yields(source, name) === null ? name : []));
