import { calcPrice } from "@pydantic/genai-prices";
import type { AgentSpec } from "../../../../app/core/kinds/agent/schema.ts";
import type { Provider, Tokens } from "./protocol.ts";

/** Dollars for a million tokens. An unknown model is charged as a very dear one, so that ceilings still hold. */
const UNKNOWN = { input: 30, output: 150 };
/** An agent's default model is often newer than the price list. It is charged this many times its forerunner. */
const SUCCESSOR_MARGIN = 2;

export interface Charge {
  usd: number;
  known: boolean;
}

export function priceOf(tokens: Tokens, model: string, provider: Provider, own: AgentSpec["prices"]): Charge {
  const stated = Object.hasOwn(own, model) ? own[model] : undefined;
  if (stated) return { usd: charge(tokens, stated), known: true };
  for (const name of [model, ...earlierVersions(model)]) {
    const listed = calcPrice({ ...tokens }, name, { providerId: provider }) ?? calcPrice({ ...tokens }, name);
    // The library knows some models by name alone.
    if (!listed || Object.keys(listed.model_price).length === 0) continue;
    const known = name === model;
    return { usd: listed.total_price * (known ? 1 : SUCCESSOR_MARGIN), known };
  }
  return { usd: charge(tokens, UNKNOWN), known: false };
}

function charge(tokens: Tokens, { input, output, cached_input = input }: AgentSpec["prices"][string]): number {
  const cached = tokens.cache_read_tokens;
  return ((tokens.input_tokens - cached) * input + cached * cached_input + tokens.output_tokens * output) / 1e6;
}

/** For gpt-5.2-pro: gpt-5.1-pro, then gpt-5-pro. */
function earlierVersions(model: string): string[] {
  const [, major, dot, minor = "0", rest] = /^([a-z-]+-\d)([.-])(\d)(-[a-z-]+)?$/.exec(model) ?? [];
  const versions = Array.from({ length: Number(minor) }, (_, older) => (older === 0 ? "" : `${dot}${older}`));
  return versions.reverse().map((version) => `${major}${version}${rest ?? ""}`);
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
