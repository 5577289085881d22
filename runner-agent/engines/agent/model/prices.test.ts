import { expect, test } from "vitest";
import { priceOf } from "./prices.ts";

const TOKENS = { input_tokens: 1000, output_tokens: 1000, cache_read_tokens: 0, cache_write_tokens: 0 };
const price = (model) => priceOf(TOKENS, model, "anthropic", {});

test("a model newer than the price list is charged twice its forerunner, and its cost stays unknown", () => {
  expect(price("claude-haiku-4-9")).toEqual({ usd: 2 * price("claude-haiku-4-5").usd, known: false });
});

test("a model with no forerunner is charged as a very dear one", () => {
  expect(price("unheard-of-1.2")).toEqual({ usd: 0.18, known: false });
});
