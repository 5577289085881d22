import { expect, test } from "vitest";
import { HistogramRecorder } from "./histogram.ts";
import { fellBehind, judgeLoad, loadSignals, mergeTallies } from "./load.ts";
import { parsePredicate } from "./predicate.ts";

function repeated(ms, count) {
  const recorder = new HistogramRecorder();
  for (let index = 0; index < count; index++) recorder.record(ms);
  return recorder.snapshot();
}

const none = mergeTallies([]);
const ok = (count, ms = 5) => ({ ...none, duration_ms: 1000, requests: count, latency: repeated(ms, count) });
const failed = (count, cause = "503", ms = 1) => ({
  ...none,
  requests: count,
  failures: count,
  errors: { [cause]: count },
  failed_latency: repeated(ms, count),
});
const lag = (count, ms) => ({ ...none, lag: repeated(ms, count) });

test("the signals of a merged tally", () => {
  const tally = mergeTallies([ok(900, 10), ok(80, 200), failed(15, "timeout", 1000), failed(5)]);
  expect(tally.errors).toEqual({ timeout: 15, 503: 5 });
  expect(loadSignals(tally, 99.9)).toEqual({
    successRate: 98,
    errorRate: 2,
    p50: 10,
    p90: 10,
    p95: 200,
    p99: 1000,
    throughput: 490,
    burnRate: 20,
  });
  expect(loadSignals(tally).burnRate).toBeNull();
});

test("no request gives no signal", () => {
  expect(new Set(Object.values(loadSignals({ ...none, duration_ms: 1000 }, 99)))).toEqual(new Set([null]));
});

test.each([
  ["successRate >= 99", [ok(299)], "held"],
  ["successRate >= 99", [ok(298)], "undecided"],
  ["successRate >= 99", [ok(950), failed(50)], "broken"],
  ["successRate >= 100", [ok(999), failed(1)], "broken"],
  ["errorRate <= 1", [ok(299)], "held"],
  ["burnRate <= 10", [ok(299)], "held"],
  ["burnRate <= 10", [ok(950), failed(50)], "broken"],
  ["p95 <= 250ms", [ok(300, 250)], "held"],
  ["p95 <= 250ms", [ok(300, 250.01)], "broken"],
  ["p95 <= 250ms", [ok(200), failed(100)], "broken"],
  ["p95 <= 252ms", [ok(300, 253)], "undecided"],
  ["p95 <= 250ms", [ok(200), ok(100, 400), lag(100, 390)], "undecided"],
  ["p95 <= 250ms", [ok(200), ok(100, 400), lag(100, 10)], "broken"],
  ["successRate >= 99", [ok(200), failed(100, "timeout", 1000), lag(100, 900)], "undecided"],
  ["successRate >= 99", [ok(200), failed(100), lag(100, 900)], "broken"],
  ["successRate < 20", [failed(14)], "held"],
  ["successRate < 20", [failed(3)], "undecided"],
  ["successRate < 20", [ok(50), failed(50)], "broken"],
  ["errorRate > 50", [ok(10), failed(90)], "held"],
  ["p99 > 1s", [ok(90), ok(10, 2000)], "held"],
  ["throughput >= 250", [ok(300)], "held"],
  ["throughput >= 250", [ok(200), failed(100)], "broken"],
  ["errorRate == 0", [ok(10)], "held"],
  ["errorRate == 0", [], "undecided"],
  ["successRate >= 0", [], "undecided"],
])("%s, case %#", (text, parts, status) => {
  expect(judgeLoad(parsePredicate(text), mergeTallies(parts), 99.9)).toBe(status);
});

test("falling behind takes more than a hiccup", () => {
  expect(fellBehind(mergeTallies([ok(1000), lag(100, 300), { ...none, dropped: 5 }]))).toBe(false);
  expect(fellBehind(mergeTallies([ok(1000), lag(300, 300)]))).toBe(true);
  expect(fellBehind({ ...ok(1000), dropped: 20 })).toBe(true);
});
