// Network faults as the `fault` tool writes them.
import * as z from "zod";

const Address = z.string().regex(/^(\[[\da-f:.]+\]|[^\s:/]+):\d{1,5}$/i, "expected host:port.");

export const Proxies = z
  .array(
    z.strictObject({ name: z.string().min(1), protocol: z.enum(["tcp", "udp"]), listen: Address, upstream: Address }),
  )
  .min(1)
  .refine((proxies) => new Set(proxies.map(({ name }) => name)).size === proxies.length, "two proxies share a name.");

const Ms = z.number().min(0);
const Positive = z.number().positive();
const Probability = z.number().min(0).max(1);
const flow = z.enum(["to-upstream", "to-client", "both"]);
const ORDER = "the minimum is above the maximum.";

const Distribution = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("uniform"), min_ms: Ms, max_ms: Ms }).refine((d) => d.min_ms <= d.max_ms, ORDER),
  z.strictObject({ type: z.literal("normal"), mean_ms: Ms, stddev_ms: Positive }),
  z.strictObject({ type: z.literal("pareto"), shape: Positive, scale_ms: Positive }),
  z.strictObject({
    type: z.literal("pareto-normal"),
    pareto_shape: Positive,
    pareto_scale_ms: Positive,
    normal_mean_ms: Ms,
    normal_stddev_ms: Positive,
  }),
]);

const ChainedFault = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("latency"), flow, distribution: Distribution }),
  z
    .strictObject({ type: z.literal("jitter"), flow, min_delay_ms: Ms, max_delay_ms: Ms, probability: Probability })
    .refine((fault) => fault.min_delay_ms <= fault.max_delay_ms, ORDER),
  z.strictObject({ type: z.literal("bandwidth"), flow, bytes_per_second: z.number().min(1) }),
  z.strictObject({ type: z.literal("blackhole"), flow }),
  z.strictObject({ type: z.literal("connection-reset"), flow, probability: Probability }),
  z.strictObject({
    type: z.literal("dns"),
    case: z.enum(["delay", "timeout", "truncated", "refused", "serv-fail", "nx-domain", "empty-answer", "random-a"]),
    delay_ms: Ms.nullish(),
  }),
]);
export type ChainedFault = z.output<typeof ChainedFault>;

export const FaultChains = z.record(z.string(), z.array(ChainedFault));
