import { expect, test } from "vitest";
import { weightedDraw } from "./requests.ts";

const draws = (seed) => Array.from({ length: 10_000 }, weightedDraw(["a", "b", "c"], [7, 2.5, 0.5], seed));

test("the mix follows the weights and the seed", () => {
  expect(draws(1)).toEqual(draws(1));
  expect(draws(1)).not.toEqual(draws(2));
  const share = (item) => draws(1).filter((drawn) => drawn === item).length / 10_000;
  for (const [item, expected] of Object.entries({ a: 0.7, b: 0.25, c: 0.05 })) {
    expect(Math.abs(share(item) - expected)).toBeLessThan(0.015);
  }
});
