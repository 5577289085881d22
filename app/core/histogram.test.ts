import fc from "fast-check";
import { expect, test } from "vitest";
import { countOf, countWithin, HistogramRecorder, mergeHistograms, percentile } from "./histogram.ts";

const latency = fc.integer({ min: 1, max: 120_000_000 }).map((micros) => micros / 1e3);
const latencies = fc.array(latency, { maxLength: 200 });
const check = (property) => fc.assert(property, { seed: 1 });

function of(values, thresholds = []) {
  const recorder = new HistogramRecorder(thresholds);
  for (const value of values) recorder.record(value);
  return JSON.parse(JSON.stringify(recorder.snapshot()));
}

const round = (limit) => [-0.002, -0.001, 0, 0.001, 0.002].map((step) => Number((limit + step).toFixed(3)));

test("a count within a declared threshold is exact, right at its edge", () => {
  check(
    fc.property(latencies, fc.array(latency, { minLength: 1, maxLength: 4 }), (others, limits) => {
      const values = [...others, ...limits.flatMap(round)];
      const merged = mergeHistograms([of(values.slice(0, 3), limits), of([]), of(values.slice(3), limits)]);
      for (const limit of limits) {
        const truth = values.filter((value) => value <= limit).length;
        expect(countWithin(merged, limit)).toEqual({ surely: truth, possibly: truth });
      }
    }),
  );
});

test("any other count is bracketed, even where parts were recorded with different edges", () => {
  check(
    fc.property(latencies, latency, (others, limit) => {
      const values = [...others, ...round(limit)];
      const { surely, possibly } = countWithin(mergeHistograms([of(values), of(values, [limit])]), limit);
      const truth = 2 * values.filter((value) => value <= limit).length;
      expect(surely).toBeLessThanOrEqual(truth);
      expect(possibly).toBeGreaterThanOrEqual(truth);
    }),
  );
});

test.each([0.5, 1.1, 5, 20, 75, 100, 250, 750, 1500, 30_000])("%d ms is an edge without being declared", (limit) => {
  expect(countWithin(of(round(limit)), limit)).toEqual({ surely: 3, possibly: 3 });
});

test("merging equals recording together", () => {
  check(
    fc.property(latencies, latencies, (a, b) => void expect(mergeHistograms([of(a), of(b)])).toEqual(of([...a, ...b]))),
  );
});

test("a percentile is never under the true one, nor over it by more than a bucket", () => {
  check(
    fc.property(fc.array(latency, { minLength: 1 }), fc.integer({ min: 1, max: 100 }), (values, percent) => {
      const truth = values.sort((a, b) => a - b)[Math.ceil((values.length * percent) / 100) - 1];
      expect(percentile(of(values), percent)).toBeGreaterThanOrEqual(truth);
      expect(percentile(of(values), percent)).toBeLessThanOrEqual(Math.max(truth * 1.025, truth + 0.02));
    }),
  );
  expect(percentile(of([]), 50)).toBeNull();
});

test("size follows the range of the values, not their number", () => {
  const histogram = of(Array.from({ length: 100_000 }, (_, index) => 10 + index * 0.0009));
  expect(countOf(histogram)).toBe(100_000);
  expect(histogram.ms).toHaveLength(161);
});
