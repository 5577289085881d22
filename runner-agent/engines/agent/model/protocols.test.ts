import { Readable } from "node:stream";
import fc from "fast-check";
import { expect, test } from "vitest";
import { anthropic } from "./anthropic.ts";
import { chat } from "./chat.ts";
import { estimateTokens, priceOf } from "./prices.ts";
import { emptyReply, wire } from "./protocol.ts";
import { responses } from "./responses.ts";
import { relayStream } from "./stream.ts";
import { trim } from "./trim.ts";

test.each([
  ["Messages", anthropic],
  ["Chat", chat],
  ["Responses", responses],
])("a %s stream is read, passed on and cut alike, however the network splits it", async (_, protocol) => {
  const tool = { id: "call_1", name: "Bash", input: '{"command":"ls"}' };
  const frames = protocol
    .frames({ model: "m", text: "é one 🙂 two", tool, input_tokens: 7, output_tokens: 3 })
    .map(wire);
  const bytes = Buffer.from(frames.join(""));
  const cuts = fc.option(fc.nat(4), { nil: undefined });
  const property = fc.asyncProperty(fc.integer({ min: 1, max: 300 }), cuts, async (size, cutAfter) => {
    const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
      bytes.subarray(at * size, (at + 1) * size),
    );
    const [sent, reply] = [[], emptyReply()];
    const response = { flushHeaders() {}, write: (text) => sent.push(text) };
    await relayStream(Readable.from(chunks, { objectMode: false }), response, {
      protocol,
      reply,
      cutAfter,
      edit() {},
      onSettled: () => true,
    });
    expect(sent.join("")).toBe(frames.slice(0, cutAfter).join(""));
    if (cutAfter !== undefined) return;
    expect([reply.text, ...reply.tools.values()]).toEqual(["é one 🙂 two", tool]);
    expect(protocol.tokens(reply.usage)).toMatchObject({ input_tokens: 7, output_tokens: 3 });
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test("Anthropic's cached tokens add to its input, and OpenAI's are part of it", () => {
  const reply = emptyReply();
  anthropic.readEvent(
    {
      type: "message_start",
      message: { usage: { input_tokens: 1000, cache_read_input_tokens: 9000, output_tokens: 1 } },
    },
    reply,
  );
  anthropic.readEvent({ type: "message_delta", delta: {}, usage: { input_tokens: null, output_tokens: 100 } }, reply);
  const tokens = { input_tokens: 10_000, cache_read_tokens: 9000, cache_write_tokens: 0, output_tokens: 100 };
  expect(anthropic.tokens(reply.usage)).toEqual(tokens);
  expect(
    chat.tokens({ prompt_tokens: 10_000, prompt_tokens_details: { cached_tokens: 9000 }, completion_tokens: 100 }),
  ).toEqual(tokens);
  expect(priceOf(tokens, "claude-sonnet-4-5", "anthropic", {}).usd).toBeCloseTo(
    (1000 * 3 + 9000 * 0.3 + 100 * 15) / 1e6,
    9,
  );
  expect(priceOf(tokens, "constructor", "openai", {})).toEqual({ usd: 0.315, known: false });
});

test("a picture is not priced as a megabyte of text", () => {
  expect(estimateTokens(JSON.stringify({ url: `data:image/png;base64,${"A".repeat(1e6)}` }))).toBeLessThan(6000);
});

const user = { role: "user", content: "task" };
test.each([
  [
    anthropic,
    (id) => [
      { role: "assistant", content: [{ type: "tool_use", id }] },
      { role: "user", content: [{ type: "tool_result", tool_use_id: id }] },
    ],
  ],
  [
    chat,
    (id) => [
      { role: "assistant", tool_calls: [{ id }] },
      { role: "tool", tool_call_id: id },
    ],
  ],
  [
    responses,
    (id) => [
      { type: "reasoning" },
      { type: "function_call", call_id: id },
      { type: "function_call_output", call_id: id },
    ],
  ],
])("a trim never parts a tool call from its result, or drops the latest turn", (protocol, turn) => {
  for (const drop_oldest of [2, 3, 100]) {
    const request = { [protocol.history]: [user, ...turn("a"), ...turn("b")] };
    expect(trim(request, protocol, { drop_oldest, drop_system: false })).toBe(true);
    const opening = protocol === anthropic ? [{ role: "user", content: "Continue." }] : [];
    expect(request[protocol.history]).toEqual([...opening, ...turn("b")]);
  }
  expect(trim({ [protocol.history]: [user] }, protocol, { drop_oldest: 5, drop_system: true })).toBe(false);
});
