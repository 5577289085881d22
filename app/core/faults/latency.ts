import * as z from "zod";
import { Duration, formatDuration } from "../units.ts";
import { defineFault } from "./define.ts";

const params = {
  delay: Duration,
  jitter: Duration.default(0),
  distribution: z.enum(["uniform", "normal", "pareto", "pareto-normal"]).default("uniform"),
  /** Of the Pareto tail: the smaller, the heavier. */
  shape: z.number().positive().optional(),
  /** The least that `pareto-normal` adds to its normal part. */
  scale: Duration.optional(),
  /** Delays only the first bytes of each connection and direction, as a slow start does. */
  once: z.boolean().optional(),
};
type Params = z.output<z.ZodObject<typeof params>>;

export const latency = defineFault({
  type: "latency",
  protocols: ["tcp", "http", "udp"],
  params,
  units: { delay: "ms", jitter: "ms", scale: "ms" },
  words({ delay, jitter, distribution, once }) {
    const spread = jitter > 0 ? ` ± ${formatDuration(jitter)}` : "";
    const shape = distribution === "uniform" ? "" : ` (${distribution})`;
    return `delay ${once ? "each connection's first bytes" : "traffic"} by ${formatDuration(delay)}${spread}${shape}`;
  },
  conflict({ jitter, distribution, shape, scale }) {
    if (distribution === "pareto" && jitter > 0) {
      return ["jitter", "pareto takes its spread from shape. Remove jitter, or use pareto-normal."];
    }
    if (shape !== undefined && !distribution.startsWith("pareto")) {
      return ["shape", "only pareto and pareto-normal have a shape. Remove it, or set distribution."];
    }
    if (scale !== undefined && distribution !== "pareto-normal") {
      return ["scale", "only pareto-normal has a scale. Remove it, or set distribution."];
    }
    return null;
  },
});

/** One delay, in milliseconds and never negative. */
export function sampleDelay({ delay, jitter, distribution, shape = 2, scale }: Params, random: () => number): number {
  const pareto = (least: number) => least / (1 - random()) ** (1 / shape);
  switch (distribution) {
    case "uniform":
      return jitter === 0 ? delay : Math.max(0, delay + jitter * (2 * random() - 1));
    case "normal":
      return normal(delay, jitter, random);
    case "pareto":
      return pareto(delay);
    case "pareto-normal":
      return normal(delay, jitter, random) + pareto(scale ?? jitter);
  }
}

/** Box-Muller. The mean is not negative, so at least half of the draws are kept. */
function normal(mean: number, deviation: number, random: () => number): number {
  for (;;) {
    const value = mean + deviation * Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
    if (value >= 0) return value;
  }
}
