import * as z from "zod";
import type { NetworkFault } from "../../../app/core/faults/index.ts";
import { ApiError, DeadlineMs, lenient, read } from "./wire.ts";

type Attributes = Record<string, number>;

export interface Toxic {
  attributes: Attributes;
  name: string;
  type: string;
  stream: string;
  toxicity: number;
}

type Effect<Fault = NetworkFault> = Fault extends unknown
  ? Omit<Fault, "direction" | "probability" | "after_calls">
  : never;

/** A toxic's attributes, all whole numbers that default to 0, and the fault that they mean. Null does nothing. */
const toxic = <const Name extends string>(names: Name[], effect: (values: Record<Name, number>) => Effect | null) => ({
  names,
  schema: lenient(
    Object.fromEntries(names.map((name) => [name, z.number().refine(Number.isInteger, "expected a whole number")])),
  ),
  effect: effect as (values: Attributes) => Effect | null,
});

const TYPES = new Map(
  Object.entries({
    noop: toxic([], () => null),
    latency: toxic(["latency", "jitter"], ({ latency, jitter }) => ({
      type: "latency",
      delay: latency,
      jitter,
      distribution: "uniform",
    })),
    // In KB a second.
    bandwidth: toxic(["rate"], ({ rate }) => (rate > 0 ? { type: "bandwidth", rate: rate * 1000 } : null)),
    slow_close: toxic(["delay"], ({ delay }) => ({ type: "slow_close", delay })),
    timeout: toxic(["timeout"], ({ timeout }) => ({
      type: "blackhole",
      discard: true,
      close_after: timeout || undefined,
    })),
    reset_peer: toxic(["timeout"], ({ timeout }) => ({ type: "reset", delay: timeout })),
    // Its delay alone is in microseconds.
    slicer: toxic(["average_size", "size_variation", "delay"], ({ average_size, size_variation, delay }) => ({
      type: "slice",
      size: Math.max(1, average_size),
      variation: size_variation,
      delay: delay / 1000,
    })),
    limit_data: toxic(["bytes"], ({ bytes }) => ({ type: "limit_data", bytes })),
  }),
);

const Body = lenient({
  name: z.string(),
  type: z.string(),
  stream: z.string(),
  toxicity: z.number(),
  attributes: z.unknown(),
  deadline_ms: DeadlineMs,
});

function kindOf(type: string) {
  const kind = TYPES.get(type);
  if (!kind) throw new ApiError(400, "invalid toxic type");
  return kind;
}

/** A new toxic, or `earlier` with the attributes and toxicity that the body changes. */
export function readToxic(body: unknown, earlier?: Toxic): { toxic: Toxic; deadlineMs?: number } {
  const given = read(Body, body);
  const { stream = "downstream", type = "", name } = earlier ?? given;
  if (!/^(up|down)stream$/i.test(stream)) {
    throw new ApiError(400, "stream was invalid, can be either upstream or downstream");
  }
  const { names, schema } = kindOf(type);
  const values = { ...earlier?.attributes, ...read(schema, given.attributes ?? {}, ["attributes"]) };
  const attributes = Object.fromEntries(names.map((key) => [key, values[key] ?? 0]));
  const toxicity = given.toxicity ?? earlier?.toxicity ?? 1;
  return {
    toxic: { attributes, name: name || `${type}_${stream}`, type, stream, toxicity },
    deadlineMs: given.deadline_ms,
  };
}

export const isUpstream = ({ stream }: Toxic) => stream.toLowerCase() === "upstream";

/** Toxicity is the share of connections that a toxic takes. */
export function faultOf(toxic: Toxic): NetworkFault {
  const values = Object.entries(toxic.attributes).map(([key, value]) => [key, Math.max(0, value)]);
  const effect = kindOf(toxic.type).effect(Object.fromEntries(values));
  return {
    ...(effect ?? { type: "latency", delay: 0, jitter: 0, distribution: "uniform" }),
    direction: isUpstream(toxic) ? "to-upstream" : "to-client",
    probability: effect ? Math.min(1, Math.max(0, toxic.toxicity)) : 0,
    after_calls: 0,
    per: "connection",
  };
}
