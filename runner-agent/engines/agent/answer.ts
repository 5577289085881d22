import { type Json, parseObject, record, string } from "./json.ts";

const MOST_CHARACTERS = 8000;
const LAST_LINES = 20;

/** The closing message in the JSON output of Claude Code, Codex or OpenCode. */
function messageIn(event: Json): string {
  if (event.type === "result") return string(event.result);
  if (event.type === "turn.failed") return `failed: ${string(record(event.error).message)}`;
  if (record(event.item).type === "agent_message") return string(record(event.item).text);
  return event.type === "text" ? string(record(event.part).text) : "";
}

/** What the agent finally told its user, as against the tool logs that it printed on the way. */
export function finalAnswer(stdout: string, modelsLastWords: string): string {
  const lines = stdout.trimEnd().split("\n");
  const events = [stdout, ...lines].map((text) => (text.startsWith("{") && parseObject(text)) || {});
  const structured = events.map(messageIn).findLast(Boolean);
  const words = modelsLastWords.trim();
  const quoted = words ? stdout.lastIndexOf(words) : -1;
  // Only words that begin a line: a short reply may turn up inside any sentence.
  const from = quoted === 0 || stdout[quoted - 1] === "\n" ? stdout.slice(quoted) : lines.slice(-LAST_LINES).join("\n");
  return (structured ?? from).trim().slice(-MOST_CHARACTERS);
}
