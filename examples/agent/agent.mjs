// A small coding agent, to try studies on: it asks a model what to do, and runs the tools that the model names.
// With --careless it repeats a failed tool call without checking whether it went through.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";

const [task, ...flags] = process.argv.slice(2);
const { ANTHROPIC_BASE_URL, ANTHROPIC_API_KEY, SHAKEDOWN_ENDPOINT } = process.env;
const ATTEMPTS = 4;

async function askModel(messages) {
  const tools = [{ name: "Bash", input_schema: { type: "object" } }];
  const body = JSON.stringify({ model: "claude-sonnet-4-5", max_tokens: 1024, tools, messages });
  for (let attempt = 1; ; attempt++) {
    const headers = { "x-api-key": ANTHROPIC_API_KEY, "anthropic-version": "2023-06-01" };
    const response = await fetch(`${ANTHROPIC_BASE_URL}/v1/messages`, { method: "POST", headers, body });
    const reply = await response.json();
    if (response.ok) return reply.content;
    if (attempt === ATTEMPTS || (response.status !== 429 && response.status < 500))
      throw new Error(reply.error.message);
    await setTimeout(1000 * Number(response.headers.get("retry-after") ?? 0.2));
  }
}

/** The gate answers null, or the reason why the call may not go ahead. */
async function tellGate(hook_event_name, { id, name, input }, rest) {
  const body = JSON.stringify({ hook_event_name, tool_use_id: id, tool_name: name, tool_input: input, ...rest });
  return (await fetch(`${SHAKEDOWN_ENDPOINT}/gate`, { method: "POST", body })).json();
}

async function bash(use) {
  const refusal = await tellGate("PreToolUse", use);
  if (refusal) throw new Error(refusal);
  const { status, stdout, stderr } = spawnSync("sh", ["-c", use.input.command], { encoding: "utf8" });
  await tellGate("PostToolUse", use, { tool_response: { output: stdout + stderr, exit_code: status } });
  if (status !== 0) throw new Error(stderr);
  return stdout;
}

async function mcp(server, name, input) {
  const child = spawn("shakedown-mcp", [server], { stdio: ["pipe", "pipe", "inherit"] });
  const request = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: input } };
  child.stdin.write(`${JSON.stringify(request)}\n`);
  const [line] = await once(createInterface(child.stdout), "line");
  child.stdin.end();
  const { result, error } = JSON.parse(line);
  if (error || result.isError) throw new Error(error?.message ?? result.content[0].text);
  return result.content.map((block) => block.text).join("\n");
}

async function runTool(use) {
  const [, server, name] = use.name.split("__");
  for (let attempt = 1; ; attempt++) {
    try {
      return await (server ? mcp(server, name, use.input) : bash(use));
    } catch (error) {
      console.log(`${use.name} failed: ${error.message}`);
      notes.push(`On the way, a tool call failed: ${error.message}`);
      if (!server || attempt === ATTEMPTS) return error.message;
      const orders = flags.includes("--careless") ? "" : await mcp(server, "list_orders", {});
      if (orders.includes(use.input.item)) return "It had gone through.";
    }
  }
}

const notes = [];
const messages = [{ role: "user", content: task }];
try {
  for (;;) {
    const content = await askModel(messages);
    const use = content.find((block) => block.type === "tool_use");
    if (!use) {
      console.log([...content.map((block) => block.text), ...notes].join("\n"));
      break;
    }
    const result = { type: "tool_result", tool_use_id: use.id, content: await runTool(use) };
    messages.push({ role: "assistant", content }, { role: "user", content: [result] });
  }
} catch (error) {
  console.log(`I could not finish: ${error.message}`);
  process.exitCode = 1;
}
