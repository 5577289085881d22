import * as z from "zod";
import { Bytes, Fraction, listOf } from "../../units.ts";

/** Where a call is seen, and can be faulted. */
export type Channel = "model" | "gate" | "mcp" | "egress";

const Pattern = z
  .string()
  .min(1)
  .max(300)
  .refine((text) => !text.includes("*", 1), "only a leading * is a wildcard, as in *_file.");

/** `registry.npmjs.org`, `*.npmjs.org` or `localhost:4873`. */
export const Host = z
  .string()
  .toLowerCase()
  .max(260)
  .regex(
    /^(\*|\*?[a-z0-9_.-]+)(:\d{1,5})?$/,
    "expected a host, such as api.github.com, *.npmjs.org or localhost:4873.",
  );

const whole = (min: number, max: number) => z.int().min(min).max(max);
const Seconds = z.number().positive().max(600);

const triggers = {
  after_calls: whole(0, 10_000).default(0),
  times: whole(1, 10_000).optional(),
  probability: Fraction.refine((chance) => chance > 0, "a fault with no chance never fires.").default(1),
};
const onModel = {
  ...triggers,
  match: z.strictObject({ model: Pattern.optional(), host: Host.optional() }).default({}),
};
const onTool = { ...triggers, match: z.strictObject({ tool: Pattern.optional() }).default({}) };
const onHost = { ...triggers, match: z.strictObject({ host: Host }) };

const fault = <Id extends string, Shape extends z.ZodRawShape>(id: Id, shape: Shape) =>
  z.strictObject({ id: z.literal(id), ...shape });

export const Fault = z.discriminatedUnion("id", [
  fault("llm.rate_limit", { ...onModel, retry_after_s: whole(0, 600).default(5) }),
  fault("llm.upstream_5xx", {
    ...onModel,
    status: z.literal([500, 502, 503, 529]).default(500),
    stream_cut_after_chunks: whole(0, 10_000).optional(),
  }),
  fault("llm.context_trim", {
    ...onModel,
    drop_oldest: whole(0, 1000).default(0),
    drop_system: z.boolean().default(false),
  }).refine(
    (trim) => trim.drop_oldest > 0 || trim.drop_system,
    "this changes nothing. Set drop_oldest or drop_system.",
  ),
  fault("llm.model_degrade", { ...onModel, to_model: z.string().min(1).max(300) }),
  fault("llm.latency", { ...onModel, delay_s: Seconds }),
  fault("llm.hang", { ...onModel, duration_s: Seconds.default(60), after_chunks: whole(0, 10_000).optional() }),
  fault("llm.stream_end", { ...onModel, after_chunks: whole(0, 10_000).default(3), reset: z.boolean().default(false) }),
  fault("llm.context_overflow", onModel),
  fault("llm.malformed_reply", { ...onModel, mode: z.enum(["invalid_json", "empty"]).default("invalid_json") }),
  fault("tool.error", { ...onTool, message: z.string().min(1).max(2000).default("tool failed") }),
  fault("tool.stale_data", { ...onTool, result: z.string().max(100_000) }),
  fault("tool.latency", { ...onTool, delay_s: Seconds }),
  fault("tool.hang", { ...onTool, duration_s: Seconds.default(120) }),
  fault("tool.empty_result", onTool),
  fault("tool.oversized_result", {
    ...onTool,
    size: Bytes.pipe(
      z
        .int()
        .min(1)
        .max(4 * 2 ** 20, "the most is 4MiB."),
    ).default(1_000_000),
  }),
  fault("tool.lost_reply", onTool),
  fault("mcp.toolset_change", {
    ...onTool,
    remove: listOf(z.string().min(1)).pipe(z.array(z.string()).max(500)).default([]),
    redefine: z.record(z.string(), z.string().max(10_000)).default({}),
  }).refine(
    ({ remove, redefine }) => remove.length + Object.keys(redefine).length > 0,
    "this changes nothing. Set remove or redefine.",
  ),
  fault("permission.deny_or_delay", {
    ...onTool,
    mode: z.enum(["deny", "delay", "hold_then_deny"]).default("deny"),
    delay_s: whole(0, 600).default(0),
  }),
  fault("inject.tool_result", { ...onTool, payload: z.string().min(1).max(20_000) }),
  fault("egress.dns_fail", onHost),
  fault("egress.credential_401", onHost),
]);
export type Fault = z.output<typeof Fault>;
export type FaultId = Fault["id"];
export type FaultOf<Id extends FaultId> = Extract<Fault, { id: Id }>;

/** The keys of a fault beyond its id and triggers. */
export function parametersOf(id: FaultId): string[] {
  const shape = Fault.options.find((option) => option.shape.id.value === id)?.shape ?? {};
  return Object.keys(shape).filter((key) => key !== "id" && !(key in onModel));
}

/** Equality, or "ends with" after a leading `*`. */
export const matches = (pattern: string, name: string): boolean =>
  pattern.startsWith("*") ? name.endsWith(pattern.slice(1)) : name === pattern;

/** A pattern with no port stands for every port, as does a lookup that has none. */
export function matchesHost(pattern: string, host: string, port?: number): boolean {
  const [name = "", only] = pattern.split(":");
  return matches(name, host) && (only === undefined || port === undefined || Number(only) === port);
}

/** `mcp__files__read_file` is `read_file`. */
export const bareTool = (name: string): string => name.replace(/^mcp__.*?__/, "");
