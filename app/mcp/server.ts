import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { CfWorkerJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/cfworker";
import manifest from "../../package.json" with { type: "json" };
import { NOTICE } from "./compact.ts";
import { ASK_A_PERSON, type Tool } from "./tool.ts";

const INSTRUCTIONS = [
  "Shakedown runs chaos studies: it injects a fault, proves that it landed, and judges whether the system held.",
  "The order is validate, scope, show the person the plan, run, follow.",
  `There is no tool that approves. ${ASK_A_PERSON}`,
  "Only a conclusive `passed` shows that the system held; `not-exercised` and `undecided` show nothing.",
  "Always tell the person when cleanup.status is not `clean`.",
  NOTICE,
].join(" ");

export function createMcpServer(tools: readonly Tool[]): McpServer {
  // The default validator compiles code at run time, which Workers forbid.
  const options = { instructions: INSTRUCTIONS, jsonSchemaValidator: new CfWorkerJsonSchemaValidator() };
  const server = new McpServer({ name: "shakedown", version: manifest.version }, options);
  for (const { name, description, annotations, input, call } of tools) {
    server.registerTool(name, { description, annotations, inputSchema: input }, (args, { signal }) =>
      call(args, signal),
    );
  }
  return server;
}
