import { randomUUID } from "node:crypto";
import { count, type Json, parseObject, record, records, string } from "../json.ts";
import { type Draft, named, type Protocol, pieces, type Reply } from "./protocol.ts";

const ERROR_TYPES: Record<number, string> = {
  400: "invalid_request_error",
  401: "authentication_error",
  402: "billing_error",
  404: "not_found_error",
  429: "rate_limit_error",
  503: "overloaded_error",
  529: "overloaded_error",
};

const error = (status: number, message: string) => ({
  type: "error",
  error: { type: ERROR_TYPES[status] ?? "api_error", message },
  request_id: `req_${randomUUID().replaceAll("-", "")}`,
});

function readBlock(block: Json, key: unknown, input: string, reply: Reply): void {
  if (block.type === "text") reply.text += string(block.text);
  if (block.type === "tool_use") reply.tools.set(key, { id: string(block.id), name: string(block.name), input });
}

function whole({ model, text, tool, input_tokens, output_tokens }: Draft) {
  const use = tool && { type: "tool_use", id: tool.id, name: tool.name, input: parseObject(tool.input) ?? {} };
  return {
    id: `msg_${randomUUID()}`,
    type: "message",
    role: "assistant",
    model,
    content: [...(text ? [{ type: "text", text }] : []), ...(use ? [use] : [])],
    stop_reason: tool ? "tool_use" : "end_turn",
    stop_sequence: null,
    usage: { input_tokens, output_tokens },
  };
}

export const anthropic: Protocol = {
  provider: "anthropic",
  history: "messages",
  limits: ["max_tokens"],
  continues: (item) => records(item.content).some((block) => block.type === "tool_result"),
  error,
  streamError: (status, message) => named(error(status, message)),

  readWhole(body, reply) {
    for (const [index, block] of records(body.content).entries()) {
      readBlock(block, index, JSON.stringify(block.input ?? {}), reply);
    }
    reply.usage = body.usage ? record(body.usage) : null;
    reply.truncated = body.stop_reason === "max_tokens";
  },

  readEvent(event, reply) {
    const delta = record(event.delta);
    if (event.type === "message_start") reply.usage = record(record(event.message).usage);
    if (event.type === "content_block_start") readBlock(record(event.content_block), event.index, "", reply);
    if (event.type === "content_block_delta") {
      reply.text += string(delta.text);
      const tool = reply.tools.get(event.index);
      if (tool) tool.input += string(delta.partial_json);
    }
    if (event.type === "message_delta") {
      // These counts are cumulative, and those of the input may be null.
      const given = Object.entries(record(event.usage)).filter(([, value]) => value !== null);
      reply.usage = { ...reply.usage, ...Object.fromEntries(given) };
      reply.truncated = delta.stop_reason === "max_tokens";
    }
    reply.failed ||= event.type === "error";
    return event.type === "message_delta" || event.type === "message_stop";
  },

  tokens(usage) {
    const [read, written] = [count(usage.cache_read_input_tokens), count(usage.cache_creation_input_tokens)];
    return {
      input_tokens: count(usage.input_tokens) + read + written,
      cache_read_tokens: read,
      cache_write_tokens: written,
      output_tokens: count(usage.output_tokens),
    };
  },

  whole,

  frames(draft) {
    const { content, stop_reason, usage, ...message } = whole(draft);
    const blocks = content.flatMap((block, index) => {
      const isText = block.type === "text";
      const deltas = isText
        ? pieces(draft.text).map((text) => ({ type: "text_delta", text }))
        : [{ type: "input_json_delta", partial_json: draft.tool?.input }];
      return [
        { type: "content_block_start", index, content_block: { ...block, ...(isText ? { text: "" } : { input: {} }) } },
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
        { type: "content_block_stop", index },
      ];
    });
    return [
      {
        type: "message_start",
        message: { ...message, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } },
      },
      ...blocks,
      {
        type: "message_delta",
        delta: { stop_reason, stop_sequence: null },
        usage: { output_tokens: usage.output_tokens },
      },
      { type: "message_stop" },
    ].map(named);
  },
};
