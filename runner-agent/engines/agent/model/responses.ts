import { randomUUID } from "node:crypto";
import { type Json, parseObject, record, records, string, textIn } from "../json.ts";
import { openaiError, openaiTokens } from "./chat.ts";
import { type Draft, named, type Protocol, pieces, type Reply } from "./protocol.ts";

function readItem(item: Json, reply: Reply): void {
  if (typeof item.call_id !== "string") return;
  const input = string(item.arguments ?? item.input) || JSON.stringify(item.action ?? item.operation ?? {});
  reply.tools.set(item.call_id, { id: item.call_id, name: string(item.name ?? item.type), input });
}

function readWhole(body: Json, reply: Reply): void {
  const output = records(body.output);
  for (const item of output) readItem(item, reply);
  reply.text ||= textIn(output.filter((item) => item.type === "message"));
  reply.usage = body.usage ? record(body.usage) : null;
  reply.truncated = record(body.incomplete_details).reason === "max_output_tokens";
  reply.failed ||= body.status === "failed";
}

const part = (text: string) => ({ type: "output_text", text, annotations: [] });

const callOf = (input: string) =>
  parseObject(input) ? { type: "function_call", arguments: input } : { type: "custom_tool_call", input };

function whole({ model, text, tool, input_tokens, output_tokens }: Draft) {
  // `server/tool` is a tool in a namespace, which is how Codex offers those of MCP servers.
  const [name, namespace] = tool?.name.split("/").reverse() ?? [];
  const output: Json[] = [
    ...(text ? [{ id: `msg_${randomUUID()}`, type: "message", role: "assistant", content: [part(text)] }] : []),
    ...(tool ? [{ id: `fc_${randomUUID()}`, call_id: tool.id, name, namespace, ...callOf(tool.input) }] : []),
  ];
  return {
    id: `resp_${randomUUID()}`,
    object: "response",
    created_at: Math.floor(Date.now() / 1000),
    status: "completed",
    model,
    output: output.map((item): Json => ({ ...item, status: "completed" })),
    usage: { input_tokens, output_tokens, total_tokens: input_tokens + output_tokens },
  };
}

function itemEvents(item: Json, output_index: number, { text }: Draft): Json[] {
  const at = { item_id: item.id, output_index };
  const inPart = { ...at, content_index: 0 };
  const isText = item.type === "message";
  const inner = isText
    ? [
        { type: "response.content_part.added", ...inPart, part: part("") },
        ...pieces(text).map((delta) => ({ type: "response.output_text.delta", ...inPart, delta })),
        { type: "response.output_text.done", ...inPart, text },
        { type: "response.content_part.done", ...inPart, part: part(text) },
      ]
    : [
        { type: "response.function_call_arguments.delta", ...at, delta: item.arguments },
        { type: "response.function_call_arguments.done", ...at, arguments: item.arguments },
      ];
  const begun = { ...item, status: "in_progress", ...(isText ? { content: [] } : { arguments: "" }) };
  return [
    { type: "response.output_item.added", output_index, item: begun },
    ...(item.type === "custom_tool_call" ? [] : inner),
    { type: "response.output_item.done", output_index, item },
  ];
}

/** Of the tool outputs that end a conversation, those in which Codex gives an exit code other than 0. */
export function failedCommands(history: unknown): string[] {
  const items = records(history);
  const latest = items.slice(items.findLastIndex((item) => !string(item.type).endsWith("_output")) + 1).slice(0, 100);
  const failure = /^(Process exited with code|Exit code:) [1-9]|"exit_code":[1-9]/m;
  return latest
    .filter(({ output }) => failure.test(textIn(output).slice(0, 500)))
    .map((item) => string(item.call_id).slice(0, 200));
}

export const responses: Protocol = {
  provider: "openai",
  history: "input",
  limits: ["max_output_tokens"],
  // Reasoning, the calls that it led to and their outputs stand or fall together.
  continues: (item, previous) =>
    string(item.type).endsWith("_output") ||
    previous.type === "reasoning" ||
    ("call_id" in item && (previous.role === "assistant" || string(previous.type).endsWith("_call"))),
  error: openaiError,

  streamError(_status, message, sequence_number) {
    const error = { code: "server_error", message };
    const response = { id: `resp_${randomUUID()}`, object: "response", status: "failed", error, output: [] };
    return named({ type: "response.failed", sequence_number, response });
  },

  readWhole,

  readEvent(event, reply) {
    if (event.type === "response.output_text.delta") reply.text += string(event.delta);
    if (event.type === "response.output_item.done") readItem(record(event.item), reply);
    reply.failed ||= event.type === "error";
    const settled = /^response\.(completed|incomplete|failed)$/.test(string(event.type));
    if (settled) readWhole(record(event.response), reply);
    return settled;
  },

  tokens: (usage) => openaiTokens(usage.input_tokens, usage.input_tokens_details, usage.output_tokens),
  whole,

  frames(draft) {
    const response = whole(draft);
    const begun = { ...response, status: "in_progress", output: [], usage: null };
    return [
      { type: "response.created", response: begun },
      { type: "response.in_progress", response: begun },
      ...response.output.flatMap((item, index) => itemEvents(item, index, draft)),
      { type: "response.completed", response },
    ].map((event, sequence_number) => named({ ...event, sequence_number }));
  },
};
