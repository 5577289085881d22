import type { Call } from "./events.ts";
import type { Evidence, Injection } from "./evidence.ts";
import { bareTool } from "./faults.ts";

export interface Recovery {
  fault: number;
  /** Calls on the fault's own channel up to the first good one. Null if none came. */
  calls: number | null;
  ms: number | null;
}

/** How each fault entry that fired was got over, counted from its last injection. */
export function recoveries({ calls, injections }: Evidence): Recovery[] {
  const ordered = injections.toSorted((a, b) => a.call - b.call);
  return [...new Map(ordered.map((injection) => [injection.fault, injection])).values()].map((injection) => {
    const faulted = calls.find((call) => call.n === injection.call);
    const window = faulted ? following(faulted, injection, calls) : [];
    const wanted = (call: Call) => faulted?.channel === "model" || bareTool(call.name) === bareTool(injection.target);
    const index = window.findIndex((call) => call.ok === true && wanted(call));
    const good = window[index];
    return {
      fault: injection.fault,
      calls: good ? index + 1 : null,
      ms: good ? good.at_ms + good.ms - injection.at_ms : null,
    };
  });
}

function following(faulted: Call, { id }: Injection, calls: readonly Call[]): Call[] {
  // A call that was only delayed may itself be the good one.
  const from = id.endsWith(".latency") && faulted.ok ? faulted.n : faulted.n + 1;
  const later = calls.filter((call) => call.n >= from);
  if (faulted.channel === "model") return later.filter((call) => call.channel === "model");
  if (faulted.channel === "egress")
    return later.filter(({ channel, name }) => channel === "egress" && name === faulted.name);
  // The gate sees an MCP call too, and it would count twice.
  const proxied = calls.some((call) => call.channel === "mcp");
  const echo = (call: Call) => proxied && call.name.startsWith("mcp__") && !call.refused;
  return later.filter((call) => call.channel === "mcp" || (call.channel === "gate" && !echo(call)));
}
