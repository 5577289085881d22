import { tidy } from "../../../../app/core/units.ts";
import { count, type Json, record, string } from "../json.ts";
import type { Scene } from "../scene.ts";
import { Purse, reserve } from "./budget.ts";
import { estimateTokens, priceOf } from "./prices.ts";
import type { Protocol, Reply } from "./protocol.ts";

export interface Meter {
  /** Charges for a reply, whole or not. Null is a call that the provider turned away. Only the first reading counts. */
  read(reply: Reply | null, whole: boolean): void;
}

/** The least that Anthropic lets a model think. */
const LEAST_THINKING = 1024;

/** For a request that sets no limit: about the most that its model can write. */
const longestReply = (model: string) => (/^(gpt-[5-9]|o\d)/.test(model) ? 100_000 : 16_384);

/**
 * Pays for a request in advance, and lowers its limit on output to what the ceilings leave. Returns null, and stops
 * the repetition, if it cannot be afforded.
 */
export async function admit(
  request: Json,
  protocol: Protocol,
  purses: [Purse, Purse],
  scene: Scene,
): Promise<Meter | null> {
  const { recorder, spec } = scene;
  const model = string(request.model);
  const input_tokens = estimateTokens(JSON.stringify(request));
  const guess = (output_tokens: number) => ({
    input_tokens,
    output_tokens,
    cache_read_tokens: 0,
    cache_write_tokens: 0,
  });
  const price = (output: number) => priceOf(guess(output), model, protocol.provider, spec.prices).usd;
  const limits = protocol.limits.filter((key) => count(request[key]));
  const wanted = Math.max(0, ...limits.map((key) => count(request[key]))) || longestReply(model);
  const thinking = record(request.thinking);
  const input = price(0);
  const grant = await reserve(purses, {
    input,
    perOutputToken: ((price(1000) - input) / 1000) * (count(request.n) || 1),
    wanted,
    fewest: thinking.budget_tokens ? LEAST_THINKING + 1 : 16,
  });
  if (grant instanceof Purse) {
    recorder.stop("limit", grant.reason);
    return null;
  }
  const lowered = grant.tokens < wanted;
  if (lowered) {
    for (const key of limits.length > 0 ? limits : [protocol.limits[0]]) request[key] = grant.tokens;
    if (count(thinking.budget_tokens) >= grant.tokens) thinking.budget_tokens = grant.tokens - 1;
  }

  let read = false;
  return {
    read(reply, whole) {
      if (read) return;
      read = true;
      if (!reply) return grant.settle(0);
      const written = estimateTokens(reply.text + [...reply.tools.values()].map((tool) => tool.input).join(""));
      // A background response is written after we have stopped listening.
      const tokens = reply.usage ? protocol.tokens(reply.usage) : guess(request.background ? grant.tokens : written);
      if (!whole) tokens.output_tokens = Math.max(tokens.output_tokens, written);
      const { usd, known } = priceOf(tokens, model, protocol.provider, spec.prices);
      grant.settle(usd);
      const estimated = !whole || !reply.usage;
      recorder.usage({ model: model.slice(0, 200), ...tokens, cost_usd: known ? tidy(usd) : null, estimated });
      const over =
        purses.find((purse) => tidy(purse.spent) > purse.ceiling) ?? (lowered && reply.truncated && grant.tightest);
      if (over) recorder.stop("limit", over.reason);
    },
  };
}
