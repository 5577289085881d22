import { Refusal } from "../../../../app/core/errors.ts";
import { McpName, type McpServer } from "../../../../app/core/kinds/agent/schema.ts";
import { quote } from "../../../process/shell.ts";
import { readWithin } from "../../../sandbox/template.ts";
import { parseObject, record, string } from "../json.ts";
import { INSIDE } from "../layout.ts";

/**
 * The stdio servers in the commit's `.mcp.json`. One with a URL is left alone: the runner would be the one to call it,
 * and so the study has to name it.
 */
export function projectServers(template: string, checkout: string): Record<string, McpServer> {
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
    const settings = Object.entries(record(env))
      .filter(([key]) => /^[A-Za-z_]\w*$/.test(key))
      .map(([key, value]) => `${key}=${shellWord(String(value), checkout)}`);
    const line = [...settings, ...own.map((word) => shellWord(word, checkout))];
    return [[name, { command: line.join(" "), env: {} }]];
  });
  return Object.fromEntries(entries);
}

/** The checkout's path becomes the workspace's. `${NAME}` and `${NAME:-default}` are left for the sandbox to fill in. */
function shellWord(word: string, checkout: string): string {
  const moved = `${word}/`.replaceAll(`${checkout}/`, `${INSIDE.workspace}/`).slice(0, -1);
  const parts = moved.split(/(\$\{\w+(?::-[^}"`$\\]*)?\})/);
  return parts.map((part, index) => (index % 2 === 1 ? `"${part}"` : part && quote(part))).join("") || quote("");
}
