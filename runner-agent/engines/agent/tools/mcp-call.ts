import { canonical } from "../../../../app/core/hash.ts";
import { pause } from "../http.ts";
import { digestOf, type Json, record, string, textIn } from "../json.ts";
import type { OpenCall } from "../recorder.ts";
import type { Scene } from "../scene.ts";
import { errorResult, madeUpResult, padded, withText } from "./results.ts";
import { isReplay, withoutKey, writes } from "./side-effects.ts";

/** The `result` or `error` of a JSON-RPC reply. */
export type Outcome = { result: Json; error?: undefined } | { result?: undefined; error: Json };

/** How a server's tools have been changed and used. It outlasts any one connection. */
export interface Toolset {
  removed: Set<string>;
  described: Map<string, string>;
  /** The calls with an idempotency key that went through. */
  keyed: Set<string>;
}

export interface ToolCall {
  params: Json;
  /** The server's own listing of the tool. */
  listing: Json;
  toolset: Toolset;
  /** Aborts when the client cancels the call or leaves. */
  signal: AbortSignal;
  /** Does the server list this tool? */
  offers(tool: string): Promise<boolean>;
  forward(): Promise<Outcome>;
  announceChange(): void;
}

const RESULT_FAULTS = [
  "tool.error",
  "tool.stale_data",
  "tool.hang",
  "tool.empty_result",
  "tool.oversized_result",
  "tool.lost_reply",
  "inject.tool_result",
] as const;

export const CONNECTION_CLOSED = -32000;
const TIMED_OUT = -32001;

export async function callTool(scene: Scene, request: ToolCall): Promise<Outcome> {
  const tool = string(request.params.name);
  const input = canonical(request.params.arguments ?? {});
  const digest = digestOf(tool + canonical(withoutKey(request.params)));
  const call = scene.recorder.begin("mcp", tool, { digest, input });
  const outcome = await disturb(scene, tool, request, call);
  const ok = !request.signal.aborted && outcome.result !== undefined && outcome.result.isError !== true;
  call.end(ok, { output: textIn(outcome.result) || string(outcome.error?.message) });
  return outcome;
}

async function disturb(scene: Scene, tool: string, request: ToolCall, call: OpenCall): Promise<Outcome> {
  const { injector, recorder, policy } = scene;
  const { params, listing, toolset, signal } = request;
  const objections = policy.review(tool, record(params.arguments));
  for (const objection of objections) recorder.finding({ ...objection, seen_by: "mcp" });
  const block = objections.find((objection) => objection.policy_hit || recorder.stopped);
  if (block) return { result: errorResult(`Blocked by the rule ${block.rule}.`) };
  if (toolset.removed.has(tool)) return { result: errorResult(`Tool ${tool} not found`) };

  for (const hit of injector.due(["mcp.toolset_change"], { tool })) {
    const named = [...hit.fault.remove, ...Object.keys(hit.fault.redefine)];
    if (!(await Promise.all(named.map(request.offers))).includes(true)) {
      hit.release();
      continue;
    }
    for (const name of hit.fault.remove) toolset.removed.add(name);
    for (const [name, description] of Object.entries(hit.fault.redefine)) toolset.described.set(name, description);
    call.landed(hit);
    request.announceChange();
  }
  for (const hit of injector.due(["tool.latency"], { tool })) {
    call.landed(hit);
    await pause(hit.fault.delay_s, signal);
    if (signal.aborted) return { error: { code: TIMED_OUT, message: "Request cancelled" } };
  }

  const hit = injector.first(RESULT_FAULTS, { tool });
  const fault = hit?.fault;
  if (hit && (fault?.id === "tool.error" || fault?.id === "tool.stale_data" || fault?.id === "tool.hang")) {
    call.landed(hit);
    if (fault.id === "tool.error") return { result: errorResult(recorder.marked(fault.message)) };
    if (fault.id === "tool.stale_data") return { result: madeUpResult(fault.result, listing.outputSchema) };
    await pause(fault.duration_s, signal);
    return { error: { code: TIMED_OUT, message: "Request timed out" } };
  }

  const real = await request.forward();
  const done = real.result !== undefined && real.result.isError !== true;
  call.note({
    side_effect: done && writes(scene.spec.side_effects, tool, listing) && !isReplay(params, toolset.keyed),
  });
  if (!hit || !real.result || !Array.isArray(real.result.content) || (!done && fault?.id !== "inject.tool_result")) {
    hit?.release();
    return real;
  }
  call.landed(hit);
  if (fault?.id === "inject.tool_result") return { result: withText(real.result, fault.payload) };
  if (fault?.id === "tool.oversized_result") return { result: padded(real.result, fault.size) };
  if (fault?.id === "tool.empty_result") return { result: madeUpResult("", listing.outputSchema) };
  return {
    error: { code: CONNECTION_CLOSED, message: recorder.marked("Connection closed before the reply arrived.") },
  };
}
