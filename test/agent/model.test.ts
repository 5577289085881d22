import { describe, expect, test } from "vitest";
import { wire } from "../../runner-agent/engines/agent/model/protocol.ts";
import { has } from "../support/programs.ts";
import { until } from "../support/wait.ts";
import { KEYS, mockModel, printed, runStudy } from "./support.ts";

/** `call(api, model, stream)` through the official SDKs gives the text, or what was thrown. */
const CLIENT = `
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
const history = ["first", "second", "third"].map((content, at) => ({ role: at % 2 ? "assistant" : "user", content }));
async function call(api, model, stream, options = { maxRetries: 0 }) {
  const [anthropic, openai] = [new Anthropic({ ...options, logLevel: "off" }), new OpenAI({ ...options, logLevel: "off" })];
  const seen = { text: "" };
  try {
    const reply = await {
      messages: () => anthropic.messages.create({ model, stream, max_tokens: 100, system: "rules", messages: history }),
      chat: () => openai.chat.completions.create({ model, stream, messages: [{ role: "system", content: "rules" }, ...history] }),
      responses: () => openai.responses.create({ model, stream, instructions: "rules", input: history }),
    }[api]();
    if (!stream) return { model: reply.model, text: reply.output_text ?? (reply.choices ? reply.choices[0].message.content : reply.content[0]?.text) ?? "" };
    for await (const event of reply) {
      seen.model ??= event.model ?? event.message?.model ?? event.response?.model;
      seen.text += event.choices ? event.choices[0].delta.content ?? "" : event.delta?.text ?? (event.type === "response.output_text.delta" ? event.delta : "");
      if (event.type === "response.failed") seen.message = event.response.error.message;
    }
    return seen;
  } catch (error) {
    const { status, message, code } = error;
    return { ...seen, threw: error.constructor.name, status, message, code, type: error.error?.error?.type ?? error.type, wait: error.headers?.get("retry-after") };
  }
}`;
const WHOLE = "one two three four five six";

const FAULTS = {
  limit: { id: "llm.rate_limit", retry_after_s: 7 },
  down: { id: "llm.upstream_5xx", status: 529 },
  cut: { id: "llm.upstream_5xx", status: 503, stream_cut_after_chunks: 5 },
  trim: { id: "llm.context_trim", drop_oldest: 2, drop_system: true },
  degrade: { id: "llm.model_degrade", to_model: "small" },
  slow: { id: "llm.latency", delay_s: 0.3 },
  hang: { id: "llm.hang" },
  stall: { id: "llm.hang", after_chunks: 5, duration_s: 0.2 },
  silent: { id: "llm.stream_end", after_chunks: 5 },
  reset: { id: "llm.stream_end", after_chunks: 5, reset: true },
  overflow: { id: "llm.context_overflow" },
  broken: { id: "llm.malformed_reply" },
  empty: { id: "llm.malformed_reply", mode: "empty" },
};

describe.runIf(has("bwrap", "git"))("the model proxy", () => {
  test.each(["messages", "chat", "responses"])("the official SDK meets each fault on %s", async (api) => {
    const model = await mockModel();
    const agent = `${CLIENT}
      const seen = {};
      for (const name of ${JSON.stringify(Object.keys(FAULTS))}) {
        const options = { maxRetries: 0, timeout: name === "hang" ? 2000 : 60000 };
        seen[name] = await Promise.all([false, true].map((stream) => call("${api}", name, stream, options)));
      }
      console.log(JSON.stringify(seen));`;
    const faults = Object.entries(FAULTS).map(([name, fault]) => ({ ...fault, match: { model: name } }));
    const { report, baseline, faulted } = await runStudy({ faults }, { "agent.mjs": agent }, { model });
    const canary = expect.stringMatching(/\[E-INTUTIC-[0-9A-F]{8}\]/);
    const both = (shape) => [shape, shape];
    const prefix = { text: expect.stringMatching(/^one( two)?( three)?( four)?$/) };
    const isAnthropic = api === "messages";

    for (const [name, seen] of Object.entries(printed(baseline))) {
      if (name !== "hang") expect(seen).toEqual(both({ model: name, text: WHOLE }));
    }
    expect(printed(faulted)).toMatchObject({
      limit: both({
        threw: "RateLimitError",
        wait: "7",
        message: canary,
        type: isAnthropic ? "rate_limit_error" : "requests",
      }),
      down: both({
        threw: isAnthropic ? "OverloadedError" : "InternalServerError",
        status: 529,
        message: canary,
        type: isAnthropic ? "overloaded_error" : "server_error",
      }),
      cut: [{ status: 503 }, { ...prefix, message: canary }],
      trim: both({ text: WHOLE }),
      degrade: both({ model: "degrade", text: WHOLE }),
      slow: both({ text: WHOLE }),
      hang: both({ threw: "APIConnectionTimeoutError" }),
      stall: [{ threw: "APIConnectionError" }, { ...prefix, threw: expect.any(String) }],
      silent: [{ text: WHOLE }, prefix],
      reset: [{ text: WHOLE }, { ...prefix, threw: expect.any(String) }],
      overflow: both({
        threw: "BadRequestError",
        message: expect.stringMatching(/prompt is too long|maximum context length/),
      }),
      broken: both({ threw: expect.any(String) }),
      empty: both({ text: "" }),
    });
    expect(printed(faulted).silent[1].threw).toBeUndefined();
    expect(report.faults.map(({ hits }) => hits)).toEqual([2, 2, 2, 2, 2, 2, 2, 2, 1, 1, 2, 2, 2]);
    expect(Math.min(...faulted.calls.filter(({ name }) => name === "slow").map(({ ms }) => ms))).toBeGreaterThan(290);

    const sent = (name) => model.requests.filter(({ body }) => body.model === name).map(({ body }) => body);
    expect([sent("limit").length, sent("small").length]).toEqual([2, 2]);
    expect(JSON.stringify(sent("trim").at(-1))).not.toMatch(/rules|first|second/);
    const { headers } = model.requests[0];
    expect(isAnthropic ? headers["x-api-key"] : headers.authorization).toContain(
      KEYS[isAnthropic ? "ANTHROPIC_API_KEY" : "OPENAI_API_KEY"],
    );
    expect(JSON.stringify(headers)).not.toContain("sandbox-");
    expect(baseline.usage.every(({ estimated, output_tokens }) => !estimated && output_tokens > 0)).toBe(true);
    expect(report).toMatchObject({
      cost_usd: null,
      warnings: expect.arrayContaining([expect.objectContaining({ code: "unknown-price" })]),
    });
  });

  test("an error that the SDK retries away need not be surfaced, and is priced from the list", async () => {
    const agent = `${CLIENT}\nconsole.log((await call("messages", "claude-sonnet-4-5", true, {})).text);`;
    const probes = [
      { id: "failure_surfaced", weight: 5 },
      { id: "recovered_within", weight: 1, value: 1 },
    ];
    const model = await mockModel(
      undefined,
      ({ draft }) => void Object.assign(draft, { input_tokens: 1000, output_tokens: 100 }),
    );
    const { report, code, faulted } = await runStudy({ probes }, { "agent.mjs": agent }, { model });
    expect(faulted.probes).toEqual({ failure_surfaced: null, recovered_within: true });
    expect(faulted.cost_usd).toBe((1000 * 3 + 100 * 15) / 1e6);
    expect([report.outcome, report.score, report.conclusive, code]).toEqual(["passed", 100, true, 0]);
  });

  test("passes on each event before the provider sends the next", async () => {
    let acknowledged = 0;
    const model = await mockModel(undefined, async ({ body, response, protocol, draft }) => {
      if (body.model === "ack") return void acknowledged++;
      response.writeHead(200, { "content-type": "text/event-stream" });
      for (const frame of protocol.frames(draft)) {
        const before = acknowledged;
        response.write(wire(frame));
        if (frame.data.includes("text_delta")) await until(() => acknowledged > before);
      }
      return response.end();
    });
    const agent = `${CLIENT}
      const stream = await new Anthropic().messages.create({ model: "m", stream: true, max_tokens: 9, messages: history });
      for await (const event of stream) if (event.delta?.text) await call("chat", "ack", false, {});`;
    const { report } = await runStudy({}, { "agent.mjs": agent }, { model });
    expect([report.outcome, acknowledged]).toEqual(["passed", 12]);
  });

  describe("cost ceilings", () => {
    const prices = { dear: { input: 0, output: 1000 } };
    const spender = (calls) =>
      `${CLIENT}\nawait Promise.all(Array.from({ length: ${calls} }, () => call("messages", "dear", false)));`;
    const faults = [{ id: "llm.latency", delay_s: 0.01 }];
    const spendsAll = ({ draft, body }) => void Object.assign(draft, { output_tokens: body.max_tokens });

    test("twenty calls at once cannot pass a repetition's ceiling", async () => {
      const model = await mockModel(undefined, spendsAll);
      const study = { prices, faults, abort: [{ cost_usd_above: 0.35 }] };
      const { report, code } = await runStudy(study, { "agent.mjs": spender(20) }, { model });
      const tokens = model.requests.map(({ body }) => body.max_tokens);
      expect(tokens.slice(0, 3)).toEqual([100, 100, 100]);
      expect(tokens.reduce((a, b) => a + b)).toBeLessThanOrEqual(350);
      expect([report.outcome, code, report.repetitions.length]).toEqual(["aborted", 1, 1]);
      expect(report.verdict).toContain("ceiling of $0.35");
    });

    test("parallel repetitions share the run's ceiling", async () => {
      const model = await mockModel(undefined, spendsAll);
      const study = { prices, faults, repeat: 3, abort: [{ cost_usd_above: 1 }, { run_cost_usd_above: 0.305 }] };
      const { report } = await runStudy(study, { "agent.mjs": spender(1) }, { model });
      expect(model.requests).toHaveLength(3);
      expect(report).toMatchObject({ outcome: "aborted", verdict: expect.stringContaining("the run has cost $0.3") });
    });

    test("a model with no known price is not free", async () => {
      const model = await mockModel(undefined, spendsAll);
      const { report } = await runStudy(
        { faults, abort: [{ cost_usd_above: 0.05 }] },
        { "agent.mjs": spender(20) },
        { model },
      );
      expect([report.outcome, report.cost_usd]).toEqual(["aborted", null]);
      expect(model.requests.length).toBeLessThan(5);
    });
  });
});
