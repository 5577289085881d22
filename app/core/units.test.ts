import fc from "fast-check";
import { expect, test } from "vitest";
import { formatPredicate, parsePredicate } from "./predicate.ts";
import { Duration, Fraction, parseByteRate, parseDuration } from "./units.ts";

test.each([
  ["1.5 s", 1500],
  ["1.1s", 1100],
  ["1m30s", 90_000],
  ["250 MS", 250],
  ["5", null],
  ["1,5s", null],
  ["-1s", null],
  ["1constructor", null],
])("the duration %s is %s", (text, expected) => expect(parseDuration(text)).toBe(expected));

test("ambiguous amounts are refused", () => {
  expect(parseByteRate("100 KB/s")).toBe(100_000);
  expect(parseByteRate("100Kb/s")).toBeNull();
  expect(Duration.safeParse(5).error.message).toContain("with a unit");
  expect([Fraction.parse("25%"), Fraction.safeParse(25).success]).toEqual([0.25, false]);
});

test("a predicate is the same however it is typed", () => {
  expect(parsePredicate("successRate≥99.5 %")).toEqual(parsePredicate("successRate >= 99.5"));
  expect(parsePredicate("p95 <= 0.25 s")).toEqual(parsePredicate("p95<=250ms"));
});

test("whatever parses as a predicate prints as one that means the same", () => {
  const pieces = fc.constantFrom("p95", " ", ">", "=", "<", "1", "0", ".", "5", "ms", "s", "%", "-");
  fc.assert(
    fc.property(fc.array(pieces, { maxLength: 6 }), (parts) => {
      const predicate = parsePredicate(`p95 <${parts.join("")}`);
      if (predicate) expect(parsePredicate(formatPredicate(predicate)).threshold + 0).toBe(predicate.threshold + 0);
    }),
    { seed: 5, numRuns: 2000 },
  );
});
