import { Refusal } from "../../../../app/core/errors.ts";
import { McpName, type McpServer } from "../../../../app/core/kinds/agent/schema.ts";
import { quote } from "../../../process/shell.ts";
import { readWithin } from "../../../sandbox/template.ts";
import { parseObject, record, string } from "../json.ts";

/**
 * The stdio servers in the commit's `.mcp.json`. One with a URL is left alone: the runner would be the one to call it,
 * and so the study has to name it.
 */
export function projectServers(template: string): Record<string, McpServer> {
  const text = readWithin(template, ".mcp.json");
  const config = text === null ? {} : parseObject(text.trim());
  if (!config)
    throw new Refusal({
      stage: "start",
      type: "bad-mcp-config",
      message: ".mcp.json is not valid JSON. Mend it, and commit.",
    });
  const entries = Object.entries(record(config.mcpServers)).flatMap(([name, given]) => {
    const { command, args, env } = record(given);
    if (!string(command) || !McpName.safeParse(name).success) return [];
    const words = [command, ...(Array.isArray(args) ? args : [])].map(String);
    // Our proxy takes the place of Intutic's.
    const wrapped = words.indexOf("--");
    const own = words.slice(
      words.slice(0, Math.max(0, wrapped)).some((word) => /intutic/i.test(word)) ? wrapped + 1 : 0,
    );
    const values = Object.entries(record(env)).map(([key, value]) => [key, String(value)]);
    return [[name, { command: own.map(quote).join(" "), env: Object.fromEntries(values) }]];
  });
  return Object.fromEntries(entries);
}
