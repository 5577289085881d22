import { calcPrice } from "@pydantic/genai-prices";
import type { AgentSpec } from "../../../../app/core/kinds/agent/schema.ts";
import type { Provider, Tokens } from "./protocol.ts";

/** Dollars for a million tokens. An unknown model is charged as a very dear one, so that ceilings still hold. */
const UNKNOWN = { input: 30, output: 150 };

export interface Charge {
  usd: number;
  known: boolean;
}

export function priceOf(tokens: Tokens, model: string, provider: Provider, own: AgentSpec["prices"]): Charge {
  const stated = Object.hasOwn(own, model) ? own[model] : undefined;
  const listed = stated
    ? null
    : (calcPrice({ ...tokens }, model, { providerId: provider }) ?? calcPrice({ ...tokens }, model));
  // The library knows some models by name alone.
  if (listed && Object.keys(listed.model_price).length > 0) return { usd: listed.total_price, known: true };
  const { input, output, cached_input = input }: AgentSpec["prices"][string] = stated ?? UNKNOWN;
  const cached = tokens.cache_read_tokens;
  const usd = ((tokens.input_tokens - cached) * input + cached * cached_input + tokens.output_tokens * output) / 1e6;
  return { usd, known: stated !== undefined };
}

/** On the high side: most text runs to four characters a token. An inline picture is counted as a large one. */
export function estimateTokens(text: string): number {
  let size = Buffer.byteLength(text);
  for (const { index, 0: opening } of text.matchAll(/;base64,|"media_type":"image\/\w+","data":"/g)) {
    const start = index + opening.length;
    size -= Math.max(0, text.indexOf('"', start) - start - 15_000);
  }
  return Math.ceil(Math.max(0, size) / 3);
}
