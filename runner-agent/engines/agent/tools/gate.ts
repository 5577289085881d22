import { hashOf } from "../../../../app/core/hash.ts";
import type { FaultOf } from "../../../../app/core/kinds/agent/faults.ts";
import { pause } from "../http.ts";
import { type Json, record, string, textIn } from "../json.ts";
import type { OpenCall } from "../recorder.ts";
import type { Scene } from "../scene.ts";

const FAULTS = ["tool.error", "permission.deny_or_delay"] as const;

/**
 * Answers hooks in Claude Code's format, which Codex shares: a reason to refuse the call, or null. Policy decides
 * first, and only a call that it allows can be faulted.
 */
export function toolGate({ injector, recorder, policy }: Scene) {
  const running = new Map<string, OpenCall>();
  const holds = new Map<string, { since: number; fault: FaultOf<"permission.deny_or_delay"> }>();
  const denied = () => recorder.marked("Permission denied by the approver.");
  const held = () => recorder.marked("This call is awaiting approval. Try it again later.");

  async function before(tool: string, input: Json, digest: string, call: OpenCall, signal: AbortSignal) {
    const objections = policy.review(tool, input, recorder.cwd);
    for (const objection of objections) recorder.finding({ ...objection, seen_by: "gate" });
    const block = objections.find((objection) => objection.policy_hit);
    if (block) return `Blocked by the rule ${block.rule}.`;
    if (recorder.stopped) return "The repetition has been stopped.";

    const hold = holds.get(digest);
    if (hold) {
      if (recorder.elapsed - hold.since < hold.fault.delay_s * 1000) return held();
      holds.delete(digest);
      return hold.fault.mode === "delay" ? null : denied();
    }
    // The MCP proxy has the other faults of MCP tools.
    const builtIn = !tool.startsWith("mcp__");
    const [hit, ...others] = injector.due(FAULTS, { tool }, ({ id }) => builtIn || id !== "tool.error");
    for (const other of others) other.release();
    if (hit) {
      call.landed(hit);
      if (hit.fault.id === "tool.error") return recorder.marked(hit.fault.message);
      if (hit.fault.mode === "deny") return denied();
      holds.set(digest, { since: recorder.elapsed, fault: hit.fault });
      return held();
    }
    for (const slow of injector.due(["tool.latency"], { tool }, () => builtIn)) {
      call.landed(slow);
      await pause(slow.fault.delay_s, signal);
    }
    return null;
  }

  return async (hook: Json, signal: AbortSignal): Promise<string | null> => {
    const [tool, input] = [string(hook.tool_name), record(hook.tool_input)];
    const digest = hashOf([tool, input]).slice(0, 16);
    const id = string(hook.tool_use_id).slice(0, 200);
    if (string(hook.cwd).startsWith("/")) recorder.cwd = string(hook.cwd);
    if (hook.hook_event_name !== "PreToolUse") {
      const ok = hook.hook_event_name === "PostToolUse" && !reportsFailure(hook.tool_response);
      const result = hook.error ?? hook.tool_response ?? "";
      running.get(id || digest)?.end(ok, { output: textIn(result) || JSON.stringify(result) });
      running.delete(id || digest);
      return null;
    }
    const call = recorder.begin("gate", tool, { id, digest, input: JSON.stringify(input) });
    const refusal = await before(tool, input, digest, call, signal);
    if (refusal) call.end(false, { refused: true, output: refusal });
    else running.set(id || digest, call);
    return refusal;
  };
}

function reportsFailure(response: unknown): boolean {
  const { isError, exit_code } = record(response);
  return Boolean(isError || exit_code);
}
