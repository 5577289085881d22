import { describe, expect, it } from "vitest";
import { conform } from "../conform.ts";
import { parseDocument } from "../document.ts";
import { seeded } from "../random.ts";
import { describeFault, misfit, NetworkFault, writeFault } from "./index.ts";
import { sampleDelay } from "./latency.ts";

const read = (text) => conform(parseDocument(`{ ${text} }`), NetworkFault);

it("reads one fault from its different spellings", () => {
  expect(read("type: latency, delay: 1.5 s, probability: 25%, direction: to-client, jitter: 0")).toEqual(
    read("probability: 0.25, delay: 1500ms, type: latency"),
  );
  expect(read('type: error, status: "503", match: { method: post, header: "X-Tenant: blue" }')).toEqual(
    read("type: error, match: { method: POST, header: { x-tenant: blue } }"),
  );
});

it.each([
  ["type: latency, delay: 400", "delay: expected a duration with a unit"],
  ["type: latency, dealy: 4s", 'Did you mean "delay"?'],
  ["type: lost-reply", 'Did you mean "lost_reply"?'],
  ["type: latency, delay: 1s, jitter: 1s, distribution: pareto", "jitter: pareto takes its spread from shape"],
  ["type: bandwidth, rate: 0KB/s", "use blackhole"],
  ["type: reset, probability: 50", "a fraction from 0 to 1"],
  ['type: error, headers: { A: "b\\r\\nC: d" }', "one line"],
  ["type: error, headers: { Content-Length: 3 }", "Remove content-length"],
  ["type: error, match: { path: pay }", "starts with /"],
  ["type: dns, case: delay", "needs a delay"],
])("refuses %s", (text, message) => {
  expect(() => read(text)).toThrow(message);
});

it.each([
  ["type: latency, delay: 400ms, jitter: 0.0001us", "delay traffic by 400 ms ± 0 ms, towards the client"],
  ["type: bandwidth, rate: 1.5MB/s, direction: both", "limit each connection to 1.5 MB/s, both ways"],
  [
    "type: error, times: 2, match: { method: POST, path: /pay }",
    "answer 503 without delivering the request, on POST /pay, at most 2 times",
  ],
  ["type: dns, case: NXDOMAIN, probability: 10%", "answer DNS queries with NXDOMAIN, for 10% of calls"],
])("says %s in words, and writes it back", (text, words) => {
  expect(describeFault(read(text))).toBe(words);
  expect(NetworkFault.parse(writeFault({ ...read(text), proxy: "not a network key" }))).toEqual(read(text));
});

it("names the key that does not suit a protocol", () => {
  expect(misfit(read("type: loss"), "tcp").path).toEqual(["type"]);
  expect(misfit(read("type: reset, match: { path: /pay }"), "tcp").path).toEqual(["match", "path"]);
  expect(misfit(read("type: reset, match: { path: /pay }"), "http")).toBeNull();
});

describe("latency distributions", () => {
  // The 10th, 50th and 90th percentiles, from each distribution's formula.
  it.each([
    ["delay: 100ms, jitter: 50ms", [60, 100, 140]],
    ["delay: 100ms, jitter: 20ms, distribution: normal", [74.4, 100, 125.6]],
    ["delay: 100ms, shape: 2, distribution: pareto", [105.4, 141.4, 316.2]],
    ["delay: 100ms, scale: 100ms, shape: 1, distribution: pareto-normal", [211.1, 300, 1100]],
    ["delay: 0, jitter: 100ms, distribution: normal", [12.6, 67.4, 164.5]],
  ])("%s", (text, expected) => {
    const [fault, random] = [read(`type: latency, ${text}`), seeded(5, text)];
    const delays = Float64Array.from({ length: 100_000 }, () => sampleDelay(fault, random)).sort();
    expect(delays[0]).toBeGreaterThanOrEqual(0);
    for (const [at, share] of [0.1, 0.5, 0.9].entries())
      expect(delays[share * 100_000] / expected[at]).toBeCloseTo(1, 1);
  });
});
