// An MCP server with one tool that reads, and one that must not run twice.
import { appendFileSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const inputSchema = { type: "object", properties: { item: { type: "string" } } };
const tools = [
  { name: "place_order", inputSchema },
  { name: "list_orders", inputSchema, annotations: { readOnlyHint: true } },
];

function answer({ method, params }) {
  if (method === "initialize") {
    const serverInfo = { name: "orders", version: "1.0.0" };
    return { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo };
  }
  if (method === "tools/list") return { tools };
  if (method !== "tools/call") return {};
  appendFileSync("orders.txt", params.name === "place_order" ? `${params.arguments.item}\n` : "");
  return { content: [{ type: "text", text: readFileSync("orders.txt", "utf8") }] };
}

for await (const line of createInterface(process.stdin)) {
  const message = JSON.parse(line);
  if ("id" in message) console.log(JSON.stringify({ jsonrpc: "2.0", id: message.id, result: answer(message) }));
}
