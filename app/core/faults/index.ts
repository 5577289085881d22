import * as z from "zod";
import { formatNumber, plural } from "../units.ts";
import { type FaultKind, type Protocol, triggerKeys } from "./define.ts";
import { error, truncate } from "./http.ts";
import { latency } from "./latency.ts";
import { describeMatch, MATCH_PROTOCOL } from "./match.ts";
import * as stream from "./stream.ts";
import { dns, loss } from "./udp.ts";

export { type Direction, Protocol, scheduleKeys } from "./define.ts";

const KINDS = [
  latency,
  stream.bandwidth,
  stream.blackhole,
  stream.reset,
  stream.refuse,
  stream.stall,
  stream.lostReply,
  stream.slice,
  stream.limitData,
  stream.slowClose,
  stream.corrupt,
  error,
  truncate,
  loss,
  dns,
] as const;

type SchemaOf<Kind, Extra extends z.ZodRawShape> =
  Kind extends FaultKind<infer Type, infer Params>
    ? z.ZodObject<{ type: z.ZodLiteral<Type> } & Params & typeof triggerKeys & Extra, z.core.$strict>
    : never;
type Schemas<Kinds, Extra extends z.ZodRawShape> = { -readonly [At in keyof Kinds]: SchemaOf<Kinds[At], Extra> };

/** A strict schema for each type, with `extra` keys, to join a discriminated union on `type`. */
export function networkFaultSchemas<Extra extends z.ZodRawShape>(extra: Extra): Schemas<typeof KINDS, Extra> {
  const schemas = (KINDS as readonly FaultKind[]).map(({ type, params, conflict }) =>
    z.strictObject({ type: z.literal(type), ...params, ...triggerKeys, ...extra }).superRefine((fault, context) => {
      const [key, message] = conflict?.(fault) ?? [];
      if (key) context.addIssue({ code: "custom", path: [key], message });
    }),
  );
  return schemas as unknown as Schemas<typeof KINDS, Extra>;
}

/** Parsed, durations are milliseconds, rates bytes a second, and `probability` runs from 0 to 1. */
export const NetworkFault = z.lazy(() => z.discriminatedUnion("type", networkFaultSchemas({})));
export type NetworkFault = z.output<typeof NetworkFault>;
export type NetworkFaultType = NetworkFault["type"];
export type FaultOf<Type extends NetworkFaultType> = Extract<NetworkFault, { type: Type }>;

const kindOf = (type: NetworkFaultType) => KINDS.find((kind) => kind.type === type) as FaultKind;

export const faultTypesFor = (protocol: Protocol): NetworkFaultType[] =>
  KINDS.filter((kind) => kind.protocols.includes(protocol)).map((kind) => kind.type);

/** The key of `fault` that a proxy of this protocol cannot honour, and why. Null when it suits. */
export function misfit(fault: NetworkFault, protocol: Protocol): { path: string[]; message: string } | null {
  const needs = (path: string[], what: string, wanted: readonly string[]) => ({
    path,
    message: `${what} needs a proxy with protocol: ${wanted.join(" or ")}, and this one is ${protocol}.`,
  });
  const { protocols } = kindOf(fault.type);
  if (!protocols.includes(protocol)) return needs(["type"], fault.type, protocols);
  for (const [key, wanted] of Object.entries(MATCH_PROTOCOL)) {
    if (fault.match && key in fault.match && wanted !== protocol)
      return needs(["match", key], `match.${key}`, [wanted]);
  }
  const forStreams = ["once", "discard", "close_after"].find((key) => (fault as Record<string, unknown>)[key]);
  return protocol === "udp" && forStreams ? needs([forStreams], forStreams, ["tcp", "http"]) : null;
}

/** The base unit of a parameter that is written with one. */
export const unitOf = (type: NetworkFaultType, parameter: string) => kindOf(type).units?.[parameter];

/** A parsed fault as it would be written in a file, with its network keys alone. `NetworkFault` reads it back. */
export function writeFault(fault: NetworkFault): Record<string, unknown> {
  const { params, units = {} } = kindOf(fault.type);
  const known = (key: string) => key === "type" || key in params || key in triggerKeys;
  const entries = Object.entries(fault).filter(([key, value]) => known(key) && value !== undefined);
  const plain = (value: unknown) =>
    Number(value).toLocaleString("en-US", { useGrouping: false, maximumFractionDigits: 9 });
  return Object.fromEntries(entries.map(([key, value]) => [key, units[key] ? `${plain(value)}${units[key]}` : value]));
}

const WAYS = { "to-client": "towards the client", "to-upstream": "towards the upstream", both: "both ways" };

/** In plain words, as a clause: "delay traffic by 400 ms, towards the client, for 25% of calls". */
export function describeFault(fault: NetworkFault): string {
  const { words, undirected } = kindOf(fault.type);
  const noun = fault.per ?? "call";
  const matched = fault.match && describeMatch(fault.match);
  return [
    words(fault),
    !undirected && WAYS[fault.direction],
    matched && `on ${matched}`,
    fault.probability < 1 && `for ${formatNumber(fault.probability * 100, 4)}% of ${noun}s`,
    fault.after_calls > 0 && `after ${plural(fault.after_calls, noun)}`,
    fault.times && `at most ${plural(fault.times, "time")}`,
  ]
    .filter(Boolean)
    .join(", ");
}
