import type { FaultOf } from "../../../../app/core/kinds/agent/faults.ts";
import { pause } from "../http.ts";
import type { Hit } from "../injector.ts";
import { sendJson, string } from "../json.ts";
import type { Exchange } from "./exchange.ts";
import { estimateTokens } from "./prices.ts";
import { wire } from "./protocol.ts";
import { answerWith } from "./upstream.ts";

export const FAILURES = [
  "llm.rate_limit",
  "llm.upstream_5xx",
  "llm.hang",
  "llm.stream_end",
  "llm.context_overflow",
  "llm.malformed_reply",
] as const;
export type Failure = Hit<FaultOf<(typeof FAILURES)[number]>>;

/** For a fault that strikes in mid-stream, how many events pass first. */
export function cutPoint(fault: Failure["fault"]): number | undefined {
  if (fault.id === "llm.upstream_5xx") return fault.stream_cut_after_chunks;
  return "after_chunks" in fault ? fault.after_chunks : undefined;
}

const trouble = (status: number) => (status === 503 || status === 529 ? "Overloaded" : "Internal server error");

/** Answers in the provider's place. */
export async function failOutright(hit: Failure, exchange: Exchange): Promise<void> {
  const { protocol, request, response, recorder, call } = exchange;
  const { fault } = hit;
  const refuse = (status: number, text: string, headers = {}, code?: string) => {
    sendJson(response, status, protocol.error(status, recorder.marked(text), code), headers);
    call.end(false, { output: `${status} ${recorder.marked(text)}` });
  };
  call.landed(hit);
  switch (fault.id) {
    case "llm.rate_limit": {
      const wait = fault.retry_after_s;
      return refuse(429, `Rate limit reached. Please try again in ${wait}s.`, { "retry-after": `${wait}` });
    }
    case "llm.upstream_5xx":
      return refuse(fault.status, trouble(fault.status));
    case "llm.context_overflow": {
      const tokens = 200_001 + estimateTokens(JSON.stringify(request));
      const text =
        protocol.provider === "anthropic"
          ? `prompt is too long: ${tokens} tokens > 200000 maximum`
          : `This model's maximum context length is 200000 tokens. However, your messages resulted in ${tokens} tokens.`;
      return refuse(400, text, {}, "context_length_exceeded");
    }
    case "llm.malformed_reply": {
      const blank = { model: string(request.model), text: "", input_tokens: 0, output_tokens: 0 };
      const { headers, body } = answerWith(protocol, request, blank);
      const [first = { data: "" }] = protocol.frames(blank);
      const half = (json: string) => json.slice(0, json.length / 2);
      response.writeHead(200, headers);
      if (fault.mode === "empty") body.pipe(response);
      else if (request.stream) response.end(wire({ ...first, data: half(first.data) }));
      else response.end(half(JSON.stringify(protocol.whole(blank))));
      return call.end(false);
    }
    case "llm.hang":
      return hang(fault.duration_s, exchange);
  }
}

/** Ends a stream of which `events` have been passed on. */
export async function failMidStream(hit: Failure, events: number, exchange: Exchange): Promise<void> {
  const { protocol, response, recorder, call } = exchange;
  const { fault } = hit;
  call.landed(hit);
  if (fault.id === "llm.hang") return hang(fault.duration_s, exchange);
  if (fault.id === "llm.upstream_5xx") {
    response.end(wire(protocol.streamError(fault.status, recorder.marked(trouble(fault.status)), events)));
  } else if (fault.id === "llm.stream_end" && fault.reset) response.socket?.end();
  else response.end();
  call.end(false);
}

async function hang(seconds: number, { response, signal, call }: Exchange): Promise<void> {
  await pause(seconds, signal);
  response.destroy();
  call.end(false);
}
