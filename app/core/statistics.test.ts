import fc from "fast-check";
import { expect, test } from "vitest";
import { seeded } from "./random.ts";
import { cleanTrialsNeeded, judgeRate, rateBounds } from "./statistics.ts";

/** The chance of `successes` or more, summed term by term. */
function upperTail(successes, trials, rate) {
  let [term, sum] = [rate ** trials, 0];
  for (let count = trials; count >= successes; count--) {
    sum += term;
    term *= (count / (trials - count + 1)) * ((1 - rate) / rate);
  }
  return sum;
}

test("99% takes 299 clean trials", () => {
  expect(cleanTrialsNeeded(0.99)).toBe(299);
  expect([judgeRate(298, 298, 0.99), judgeRate(299, 299, 0.99)]).toEqual(["undecided", "held"]);
});

test("no trials decide nothing, and 100% means that no failure was seen", () => {
  expect([judgeRate(0, 0, 1), judgeRate(5, 5, 1), judgeRate(999, 1000, 1)]).toEqual(["undecided", "held", "broken"]);
});

test("the bounds are where the binomial tail is 5%", () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 40 }), fc.integer({ min: 1, max: 40 }), (successes, failures) => {
      const trials = successes + failures;
      const { low, high } = rateBounds(successes, trials);
      expect(upperTail(successes, trials, low)).toBeCloseTo(0.05, 6);
      expect(upperTail(failures, trials, 1 - high)).toBeCloseTo(0.05, 6);
    }),
    { seed: 3 },
  );
});

test("a rate just under its target holds in at most 5 of 100 samples", () => {
  const random = seeded(4, "trials");
  const sample = () => Array.from({ length: 1000 }, random).filter((draw) => draw < 0.9899).length;
  const held = Array.from({ length: 1000 }, sample).filter((successes) => judgeRate(successes, 1000, 0.99) === "held");
  expect(held.length).toBeLessThanOrEqual(50);
});
