import { randomUUID } from "node:crypto";
import { count, type Json, record, records, string } from "../json.ts";
import { type Draft, type Protocol, pieces, type Reply, type Tokens } from "./protocol.ts";

const ERRORS: Record<number, [type: string, code: string | null]> = {
  400: ["invalid_request_error", null],
  401: ["invalid_request_error", "invalid_api_key"],
  402: ["insufficient_quota", "insufficient_quota"],
  404: ["invalid_request_error", null],
  429: ["requests", "rate_limit_exceeded"],
};

export function openaiError(status: number, message: string, code?: string) {
  const [type, usual] = ERRORS[status] ?? ["server_error", null];
  return { error: { message, type, param: code ? "messages" : null, code: code ?? usual } };
}

/** In both of OpenAI's APIs the cached tokens are part of the total. */
export function openaiTokens(input: unknown, details: unknown, output: unknown): Tokens {
  const read = Math.min(count(input), count(record(details).cached_tokens));
  return {
    input_tokens: count(input),
    cache_read_tokens: read,
    cache_write_tokens: Math.min(count(input) - read, count(record(details).cache_write_tokens)),
    output_tokens: count(output),
  };
}

/** A whole reply and a chunk of one differ only in the key of the message. */
function read(body: Json, reply: Reply): boolean {
  const choices = records(body.choices);
  for (const choice of choices) {
    const message = record(choice.delta ?? choice.message);
    reply.text += string(message.content);
    reply.truncated ||= choice.finish_reason === "length";
    for (const [position, call] of records(message.tool_calls).entries()) {
      const key = `${choice.index}/${call.index ?? position}`;
      const { name, arguments: json, input } = record(call.function ?? call.custom);
      const tool = reply.tools.get(key) ?? { id: string(call.id), name: string(name), input: "" };
      reply.tools.set(key, { ...tool, input: tool.input + string(json ?? input) });
    }
  }
  if (body.usage) reply.usage = record(body.usage);
  reply.failed ||= Boolean(body.error);
  return choices.some((choice) => choice.finish_reason);
}

function whole({ model, text, tool, input_tokens, output_tokens }: Draft) {
  const calls = tool && [{ id: tool.id, type: "function", function: { name: tool.name, arguments: tool.input } }];
  const message = { role: "assistant", content: text || null, tool_calls: calls };
  return {
    id: `chatcmpl-${randomUUID()}`,
    object: "chat.completion",
    created: Math.floor(Date.now() / 1000),
    model,
    choices: [{ index: 0, message, finish_reason: tool ? "tool_calls" : "stop" }] as const,
    usage: {
      prompt_tokens: input_tokens,
      completion_tokens: output_tokens,
      total_tokens: input_tokens + output_tokens,
    },
  };
}

export const chat: Protocol = {
  provider: "openai",
  history: "messages",
  limits: ["max_completion_tokens", "max_tokens"],
  continues: (item) => item.role === "tool" || item.role === "function",
  error: openaiError,
  streamError: (status, message) => ({ data: JSON.stringify(openaiError(status, message)) }),
  readWhole: read,
  readEvent: read,
  tokens: (usage) => openaiTokens(usage.prompt_tokens, usage.prompt_tokens_details, usage.completion_tokens),
  whole,

  frames(draft) {
    const { choices, usage, ...head } = whole(draft);
    const [{ message, finish_reason }] = choices;
    const chunk = (rest: Json) => ({ data: JSON.stringify({ ...head, object: "chat.completion.chunk", ...rest }) });
    const deltas = [
      { role: "assistant", content: "" },
      ...pieces(draft.text).map((content) => ({ content })),
      ...(message.tool_calls ?? []).map((call, index) => ({ tool_calls: [{ index, ...call }] })),
    ];
    return [
      ...deltas.map((delta) => chunk({ choices: [{ index: 0, delta, finish_reason: null }] })),
      chunk({ choices: [{ index: 0, delta: {}, finish_reason }] }),
      chunk({ choices: [], usage }),
      { data: "[DONE]" },
    ];
  },
};
