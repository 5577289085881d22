import * as z from "zod";
import { Duration, Fraction } from "../units.ts";
import { Match } from "./match.ts";

export const Protocol = z.enum(["tcp", "http", "udp"]);
export type Protocol = z.output<typeof Protocol>;

export type Direction = "to-client" | "to-upstream";

/** Which traffic a fault chooses. A call is an HTTP request, a datagram, or a TCP client's write with its reply. */
export const triggerKeys = {
  direction: z.enum(["to-client", "to-upstream", "both"]).default("to-client"),
  probability: Fraction.default(1),
  /** Lets this many calls pass first. */
  after_calls: z.int().nonnegative().default(0),
  /** Chooses at most this many calls. */
  times: z.int().positive().optional(),
  /** `connection` draws once for all of a connection's calls. */
  per: z.enum(["call", "connection"]).optional(),
  match: Match.optional(),
};

/** When a fault is on, inside the inject window. Whoever arms the fault keeps this time; the proxy does not. */
export const scheduleKeys = { at: Duration.default(0), for: Duration.optional() };

export interface FaultKind<Type extends string = string, Params extends z.ZodRawShape = z.ZodRawShape> {
  type: Type;
  protocols: readonly Protocol[];
  params: Params;
  /** The base unit of each parameter that is written with one. */
  units?: { [Key in keyof Params]?: "ms" | "B/s" };
  /** It acts in the same way whatever `direction` says. */
  undirected?: boolean;
  /** What it does, as a clause: "delay traffic by 400 ms". */
  words(params: z.output<z.ZodObject<Params>>): string;
  /** A parameter that does not fit the others, and why. */
  conflict?(params: z.output<z.ZodObject<Params>>): [key: string, message: string] | null;
}

export const defineFault = <const Type extends string, Params extends z.ZodRawShape>(kind: FaultKind<Type, Params>) =>
  kind;

export const STREAMS: readonly Protocol[] = ["tcp", "http"];
