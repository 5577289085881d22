import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { expect, onTestFinished } from "vitest";
import { CLI } from "../support/cli.ts";

async function connect(transport) {
  const client = new Client({ name: "test", version: "1" });
  const faults = [];
  client.onerror = (error) => faults.push(error);
  await client.connect(transport);
  onTestFinished(() => client.close());

  /** A tool's JSON, with `failed` set on a tool error. */
  async function call(name, args = {}) {
    const { isError, content, structuredContent } = await client.callTool({ name, arguments: args });
    expect(faults).toEqual([]);
    return { failed: isError ?? false, ...(structuredContent ?? { text: content[0].text }) };
  }

  async function finish(result) {
    while (!result.failed && !result.outcome) result = await call("follow", { run_id: result.run_id, wait_seconds: 5 });
    return result;
  }
  return { client, call, finish };
}

export function overStdio({ dir, home }, env = {}) {
  const options = { command: process.execPath, args: [CLI, "mcp"], cwd: dir, stderr: "ignore" };
  return connect(new StdioClientTransport({ ...options, env: { SHAKEDOWN_HOME: home, ...env } }));
}

export function overHttp(server, token) {
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  return connect(new StreamableHTTPClientTransport(new URL("/mcp", server), { requestInit }));
}

const shell = (name, script, tolerance) => ({
  type: tolerance === undefined ? "action" : "probe",
  name,
  tolerance,
  provider: { type: "process", path: "sh", arguments: ["-c", script] },
});

/** An experiment whose fault is the file `fault`, and whose steady state is `check`. */
export const experiment = ({ method = "true", check = "true" } = {}) => ({
  title: "A file comes and goes",
  description: "The smallest experiment that leaves a trace.",
  "steady-state-hypothesis": { title: "It holds", probes: [shell("check", check, 0)] },
  method: [shell("inject", `touch fault; ${method}`)],
  rollbacks: [shell("undo", "rm -f fault; touch undone")],
});

export const TOOLS = ["validate", "scope", "run", "follow", "cancel", "list", "report", "compare"];
