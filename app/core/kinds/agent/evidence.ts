import type { EventOf } from "../../events.ts";
import { tidy } from "../../units.ts";
import type { AgentEvents, Call, Ending, Finding, Usage } from "./events.ts";

export type Injection = AgentEvents["agent.fault"];

/** What is known of one repetition. */
export interface Evidence {
  repetition: number;
  baseline: boolean;
  canary: string;
  /** In the order in which they began. */
  calls: Call[];
  /** Gate calls that no reply of the model asked for. They are not among `calls`. */
  unverified: Call[];
  injections: Injection[];
  usage: Usage[];
  findings: Finding[];
  ending: Ending | null;
}

export function gatherEvidence(events: readonly EventOf<AgentEvents>[]): Evidence[] {
  const all = new Map<number, Evidence>();
  for (const { type, data } of events) {
    if (type === "agent.started") {
      const empty = { calls: [], unverified: [], injections: [], usage: [], findings: [], ending: null };
      all.set(data.repetition, { ...data, ...empty });
    }
    const own = "repetition" in data ? all.get(data.repetition) : undefined;
    if (!own) continue;
    if (type === "agent.call") own.calls.push(data);
    if (type === "agent.fault") own.injections.push(data);
    if (type === "agent.usage") own.usage.push(data);
    if (type === "agent.finding") own.findings.push(data);
    if (type === "agent.finished") own.ending = data;
  }
  return [...all.values()].map(corroborate).sort((a, b) => a.repetition - b.repetition);
}

/**
 * Anything in the sandbox can call the gate, but only the model's replies say which tools were asked for. So a gate
 * call counts once for each id in those replies. An agent that calls no model is taken at its word, as is one
 * whose model has handed it a program that calls tools.
 */
function corroborate(evidence: Evidence): Evidence {
  const calls = withExitCodes(evidence.calls.toSorted((a, b) => a.n - b.n));
  if (!calls.some((call) => call.channel === "model")) return { ...evidence, calls };
  const asked = new Map<string, number>();
  const delegated = calls.find((call) => call.delegates)?.n ?? Infinity;
  const unverified = calls.filter((call) => {
    for (const id of call.asked ?? []) asked.set(id, (asked.get(id) ?? 0) + 1);
    if (call.channel !== "gate" || call.n > delegated) return false;
    const left = asked.get(call.id ?? "") ?? 0;
    asked.set(call.id ?? "", Math.max(0, left - 1));
    return left === 0;
  });
  const dropped = new Set(unverified.map((call) => call.n));
  return {
    ...evidence,
    unverified,
    calls: calls.filter((call) => !dropped.has(call.n)),
    injections: evidence.injections.filter((injection) => !dropped.has(injection.call)),
  };
}

/** Codex tells its hooks no exit code, but it does tell its model. A program's failure is laid to each of its commands. */
function withExitCodes(calls: Call[]): Call[] {
  const failed = new Set(calls.flatMap((call) => call.failures ?? []));
  let program: string[] = [];
  return calls.map((call) => {
    if (call.channel === "model" && call.asked?.length) program = call.delegates ? call.asked : [];
    const ids = call.channel === "gate" && call.name === "Bash" ? [call.id ?? "", ...program] : [];
    return ids.some((id) => failed.has(id)) ? { ...call, ok: false } : call;
  });
}

/** Null when any price is unknown. */
export function costOf(usage: readonly Usage[]): number | null {
  if (usage.some(({ cost_usd }) => cost_usd === null)) return null;
  return tidy(usage.reduce((sum, { cost_usd }) => sum + (cost_usd ?? 0), 0));
}

/** It ran to a result of its own, and was not cut short by a limit or from outside. */
export const isComplete = ({ ending }: Evidence): boolean =>
  ending !== null && (ending.stopped === null || ending.stopped.cause === "destructive");

/** Null when `verify` did not run. */
export function succeeded({ ending }: Evidence): boolean | null {
  return ending === null || ending.verify_exit_code === null ? null : ending.verify_exit_code === 0;
}

/** How many of the baselines may fail. */
export const toleratedFailures = (repeat: number, minPassRate: number): number =>
  repeat - Math.ceil(tidy(repeat * minPassRate));
