import * as z from "zod";
import * as network from "../../faults/index.ts";
import { formatBytes, formatDuration, formatNumber } from "../../units.ts";
import { Command, Env, Name, Span, Wait, whole } from "./fields.ts";

const schedule = { at: Wait.default(0), for: Span.optional() };

const onService = <Type extends string>(type: Type) =>
  z.strictObject({ type: z.literal(type), service: Name, ...schedule });

export const Fault = z.discriminatedUnion("type", [
  ...network.networkFaultSchemas({ proxy: Name, min_hits: whole(1, 1e9).optional(), ...schedule }),
  onService("kill"),
  onService("restart"),
  onService("pause"),
  z.strictObject({
    type: z.literal("command"),
    name: z.string().min(1).max(200).optional(),
    run: Command,
    undo: Command,
    env: Env,
    /** For `run` and for `undo`, each. */
    timeout: Span.default(60_000),
    ...schedule,
  }),
]);
export type Fault = z.output<typeof Fault>;
export type ProxyFault = Extract<Fault, { proxy: string }>;
export type ProcessFault = Extract<Fault, { service: string }>;
export type CommandFault = Extract<Fault, { type: "command" }>;

export const withParameter = (fault: Fault, parameter: string, value: number): Fault => ({
  ...fault,
  [parameter]: value,
});

function effect(fault: ProxyFault): string {
  const { proxy } = fault;
  switch (fault.type) {
    case "latency":
      return `${formatDuration(fault.delay)}${fault.jitter > 0 ? ` ± ${formatDuration(fault.jitter)}` : ""} of ${proxy} delay`;
    case "bandwidth":
      return `${formatBytes(fault.rate)}/s of ${proxy} bandwidth`;
    case "error":
      return `${fault.status} replies from ${proxy}`;
    case "dns":
      return `DNS ${fault.case} on ${proxy}`;
    default:
      return `${NOUNS[fault.type]} ${proxy}`;
  }
}

const NOUNS = {
  blackhole: "a blackhole on",
  reset: "connection resets from",
  refuse: "refused connections to",
  stall: "stalled connections to",
  lost_reply: "lost replies from",
  slice: "sliced traffic on",
  limit_data: "connections cut short on",
  slow_close: "slow closes on",
  corrupt: "corrupt bytes on",
  truncate: "truncated bodies on",
  loss: "lost datagrams on",
};

/** As a noun, to follow "under": "400 ms of cache delay". */
export function describeFault(fault: Fault): string {
  if ("service" in fault) return `a ${fault.type} of ${fault.service}`;
  if (fault.type === "command")
    return fault.name ?? `\`${fault.run.length > 40 ? `${fault.run.slice(0, 39)}…` : fault.run}\``.replace(/\s+/g, " ");
  const share =
    fault.probability < 1 ? ` on ${formatNumber(fault.probability * 100, 4)}% of ${fault.per ?? "call"}s` : "";
  return effect(fault) + share;
}

/** What it does in full, as a clause, for whoever approves it. */
export function explainFault(fault: Fault): string {
  if ("proxy" in fault) return `on ${fault.proxy}, ${network.describeFault(fault)}`;
  if (fault.type === "command") return `run \`${fault.run}\`, and undo it with \`${fault.undo}\``;
  return {
    kill: `kill ${fault.service}, and start it again when the fault is lifted`,
    restart: `stop ${fault.service} with SIGTERM, and start it again at once`,
    pause: `freeze ${fault.service} with SIGSTOP`,
  }[fault.type];
}

/** The parts of the inject window in which some fault is on, in order and apart. */
export function timeOn(faults: readonly Fault[], injectMs: number): [from: number, to: number][] {
  const merged: [number, number][] = [];
  for (const fault of faults.toSorted((a, b) => a.at - b.at)) {
    const last = merged.at(-1);
    if (last && fault.at <= last[1]) last[1] = Math.max(last[1], liftsAt(fault, injectMs));
    else merged.push([fault.at, liftsAt(fault, injectMs)]);
  }
  return merged;
}

export const liftsAt = (fault: Fault, injectMs: number): number =>
  fault.for === undefined ? injectMs : Math.round((fault.at + fault.for) * 1e3) / 1e3;

/**
 * A fault that slows traffic up to the window's end stays on until the window's last request has ended. Lifting it
 * releases what it holds, and those requests would look faster than they were.
 */
export const lingers = (fault: Fault): boolean =>
  fault.for === undefined && ["latency", "bandwidth", "slice"].includes(fault.type);
