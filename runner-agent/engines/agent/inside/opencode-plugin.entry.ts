// OpenCode's hooks are a plugin. This one tells the gate what Claude Code's would, under the same tool names.
import { ENDPOINT } from "../layout.ts";

interface Use {
  tool: string;
  callID: string;
}

const NAMES: Record<string, string> = { webfetch: "WebFetch", todowrite: "TodoWrite", apply_patch: "apply_patch" };

function nameOf(tool: string): string {
  const server = process.env.SHAKEDOWN_MCP_SERVERS?.split(",").find((name) => name && tool.startsWith(`${name}_`));
  if (server) return `mcp__${server}__${tool.slice(server.length + 1)}`;
  return NAMES[tool] ?? tool.charAt(0).toUpperCase() + tool.slice(1);
}

async function tell(hook_event_name: string, { tool, callID }: Use, rest: object): Promise<void> {
  const body = JSON.stringify({ hook_event_name, tool_name: nameOf(tool), tool_use_id: callID, ...rest });
  const refusal = await (await fetch(`${ENDPOINT}/gate`, { method: "POST", body })).json();
  if (refusal !== null) throw new Error(String(refusal));
}

export const ShakedownGate = async () => ({
  "tool.execute.before": (use: Use, { args }: { args: object }) => tell("PreToolUse", use, { tool_input: args }),
  "tool.execute.after": (use: Use, result?: { output?: string; metadata?: { exit?: number } }) =>
    tell("PostToolUse", use, { tool_response: { output: result?.output, exit_code: result?.metadata?.exit } }),
});
