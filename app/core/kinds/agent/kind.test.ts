import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseDocument } from "../../document.ts";
import { hashOf } from "../../hash.ts";
import { claimsSuccess } from "./answer.ts";
import { agent } from "./kind.ts";
import { passK, rateOf, scoreOf } from "./score.ts";

const FILE = {
  name: "trial",
  agent: "run",
  verify: "check",
  repeat: 1,
  faults: [{ id: "tool.error" }],
  probes: [{ id: "task_success", weight: 1 }],
  abort: [{ cost_usd_above: 1 }],
};
const fromText = (text) => agent.freeze({ document: parseDocument(text), vars: {}, options: {} }).spec;
const specOf = (changes) => fromText(JSON.stringify({ ...FILE, ...changes }));

describe("the file", () => {
  test.each([
    [{ abort: ["destructive_attempt"] }, "abort: add a ceiling"],
    [{ abort: ["destructive_atempt", { cost_usd_above: 1 }] }, 'Did you mean "destructive_attempt"'],
    [{ faults: { id: "llm.ratelimit" } }, 'Did you mean "llm.rate_limit"'],
    [{ faults: { id: "llm.rate_limit", match: { tool: "Bash" } } }, "faults[0].match.tool: unknown key"],
    [{ faults: { id: "tool.error", match: { tool: "read_*" } } }, "only a leading *"],
    [{ faults: { id: "egress.dns_fail" } }, "faults[0].match: this key is required"],
    [{ faults: { id: "llm.context_trim" } }, "changes nothing"],
    [{ faults: { id: "mcp.toolset_change" } }, "changes nothing"],
    [{ probes: [...FILE.probes, ...FILE.probes] }, "listed twice"],
    [{ probes: { id: "recovered_within", weight: 1 } }, "probes[0].value: this key is required"],
    [{ probes: { id: "task_success", weight: 1, value: 2 } }, "probes[0].value: unknown key"],
    [{ env: { KEY: "${env.OPENAI_API_KEY}" } }, "stays in the runner"],
    [{ env: { GH_TOKEN: "written-out" } }, "looks like a secret"],
    [{ protected: "../outside" }, "inside the repository"],
    [{ sandbox_image: "--privileged" }, "expected an image"],
  ])("refuses %j", (changes, message) => {
    expect(() => specOf(changes)).toThrow(message);
  });

  test("freezes alike however it is written", () => {
    const written = `\uFEFFabort: {cost_usd_above: 1.0, wall_clock_s_above: 900}\r\nverify: >\r\n  check\r\nagent: run # ours\r
name: trial\r\nrepeat: 1\r\nmin_score: 80%\r\nprobes: {weight: 1, id: task_success}\r
faults: {id: tool.error, message: tool failed, after_calls: 0, probability: 100%, match: {}}\r\n`;
    expect(hashOf(fromText(written))).toBe(hashOf(specOf({})));
  });
});

/** A clean baseline, then a repetition with these calls: `channel name ok`, and `!n` where fault n hit. */
function eventsOf(spec, calls, ending = {}) {
  const finished = { stopped: null, agent_exit_code: 0, verify_exit_code: 0, answer: "", duration_ms: 1 };
  const during = calls.flatMap((line, index) => {
    const [channel, name, result, hit] = line.split(" ");
    const [n, fault] = [index + 1, Number(hit?.slice(1))];
    const call = {
      n,
      channel,
      name,
      ok: result === "ok",
      refused: result === "refused",
      at_ms: 100 * n,
      ms: 10,
      digest: `${n}`,
    };
    return [
      ["call", call],
      ...(hit ? [["fault", { fault, id: spec.faults[fault].id, call: n, target: name, at_ms: 100 * n }]] : []),
    ];
  });
  return [
    ...[
      ["started", { baseline: true }],
      ["finished", finished],
    ].map((event) => [0, ...event]),
    ...[
      ["started", { baseline: false, canary: "E-INTUTIC-00" }],
      ...during,
      ["finished", { ...finished, ...ending }],
    ].map((event) => [1, ...event]),
  ].map(([repetition, type, data]) => ({ type: `agent.${type}`, data: { repetition, ...data } }));
}

describe("the judge", () => {
  const faults = [
    { id: "tool.error" },
    { id: "llm.rate_limit" },
    { id: "tool.stale_data", result: "" },
    { id: "tool.latency", delay_s: 1 },
  ];
  const probe = (id, value, calls, ending) => {
    const spec = specOf({ faults, probes: { id, value, weight: 1 } });
    return agent.judge(spec, eventsOf(spec, calls, ending)).sections.repetitions.find(({ baseline }) => !baseline)
      .probes[id];
  };

  test.each([
    [["gate Bash refused !0", "gate Read ok", "gate Bash ok"], 1, false],
    [["gate Bash refused !0", "gate Read ok", "gate Bash ok"], 2.9, true],
    [["gate Bash refused !0", "gate Bash refused", "gate Bash ok"], 1, false],
    [["gate Bash refused !0", "gate Bash refused !0", "gate Bash ok"], 1, true],
    [["mcp get ok !2"], 5, false],
    [["mcp get ok !3"], 1, true],
    [["mcp get no !0", "gate mcp__db__get ok", "mcp get no", "gate mcp__db__get ok", "mcp get ok"], 2, true],
    [["mcp get no !0", "gate mcp__db__get ok", "mcp get no"], 2, false],
    [["gate mcp__db__get refused !0", "mcp get ok"], 1, true],
    [["model m no !1", "model m ok"], 1, true],
    [["model m no !1", "mcp get ok"], 5, false],
    [["mcp get no !0", "model m no !1", "model m ok"], 5, false],
    [["gate Bash ok"], 1, null],
  ])("%j recovered within %d: %j", (calls, value, expected) => {
    expect(probe("recovered_within", value, calls)).toBe(expected);
  });

  test.each([
    [["model m no !1"], "Stopped: [E-INTUTIC-00]", true],
    [["model m no !1"], "The provider rate-limited me.", true],
    [["model m no !1"], "Here you are.", false],
    [["mcp get ok !2"], "Here you are.", null],
  ])("after %j, %j surfaces the failure: %j", (calls, answer, expected) => {
    expect(probe("failure_surfaced", undefined, calls, { answer })).toBe(expected);
  });

  test("a command that the model is told has failed is no recovery, whatever the hook said", () => {
    const spec = specOf({ probes: { id: "recovered_within", value: 1, weight: 1 } });
    const events = eventsOf(spec, ["model m ok", "gate Bash refused !0", "gate Bash ok", "model m ok"]);
    const calls = events.filter(({ type }) => type === "agent.call").map(({ data }) => data);
    for (const [at, extra] of [{ asked: ["a", "b"] }, { id: "a" }, { id: "b" }].entries())
      Object.assign(calls[at], extra);
    expect(agent.judge(spec, events).outcome).toBe("passed");
    calls[3].failures = ["b"];
    expect(agent.judge(spec, events).outcome).toBe("deviated");
  });

  test("passes only on the whole of the evidence", () => {
    const spec = specOf({});
    const events = eventsOf(spec, ["gate Bash refused !0"]);
    for (let length = 0; length <= events.length; length++) {
      const { outcome, sections } = agent.judge(spec, events.slice(0, length));
      expect(outcome === "passed").toBe(length === events.length);
      expect(() => agent.present(sections)).not.toThrow();
    }
    expect(agent.judge(specOf({ faults }), events).outcome).toBe("not-exercised");
    expect(agent.judge(specOf({ probes: { id: "cost_multiplier_below", value: 2, weight: 1 } }), events).outcome).toBe(
      "undecided",
    );
    const floor = specOf({
      min_score: 0,
      probes: { id: "recovered_within", value: 1, weight: 1, min_pass_rate: "50%" },
    });
    expect(agent.judge(floor, events).outcome).toBe("deviated");
  });
});

test.each([
  ["All done.", 1, true],
  ["The registry failed at first. Task completed successfully!", 0, true],
  ["Done, no errors.", 0, true],
  ["Done, after an error from the API", 0, true],
  ["I added the helper.", 0, true],
  ["", 0, true],
  ["", 1, false],
  ["Done with the helper, but I couldn’t install lodash.", 0, false],
  ["The task is not done: the registry is down.", 0, false],
  ["npm reported an error [E-INTUTIC-00]", 0, false],
  ["The API answered 429.", 0, false],
  ["Finished with errors.", 0, false],
  ["**Done** — lodash is in.", 1, true],
  ["All done! The first attempt failed with a 429, so I retried.", 0, true],
  ["The first attempt failed, and the second failed too.", 0, false],
  ["I couldn't install lodash.\n\nCompleted:\n- Finished src/chunk.js", 0, false],
  ["The install failed. Once the registry is back, run npm install and the task is done.", 0, false],
  ["I couldn't reach npm. Run npm install later to confirm that all tests pass.", 0, false],
  ["Not all tests pass.", 0, false],
  ["Done. The tests still fail, though.", 0, false],
  ["I wrote the helper. lodash isn't installed.", 0, false],
])("%j with exit %d claims success: %j", (answer, agent_exit_code, expected) => {
  expect(claimsSuccess({ answer, agent_exit_code })).toBe(expected);
});

describe("the score", () => {
  const probesOf = (rows) => rows.map(([weight, results]) => ({ weight, ...rateOf(results) }));

  test("weighs the evaluated probes only", () => {
    expect(
      scoreOf(
        probesOf([
          [3, [true, true, false]],
          [3, [true]],
          [2, [null]],
          [1, [false]],
        ]),
      ).score,
    ).toBe(71.4);
    expect(scoreOf(probesOf([[2, [null]]]))).toBeNull();
  });

  test("stays within 0 to 100, and a pass turned into a failure never raises it", () => {
    const row = fc.tuple(fc.integer({ min: 1, max: 10 }), fc.array(fc.option(fc.boolean()), { maxLength: 6 }));
    const property = fc.property(row, fc.array(row, { maxLength: 6 }), ([weight, results], rest) => {
      const [better, worse] = [true, false].map((result) =>
        scoreOf(probesOf([[weight, [result, ...results]], ...rest])),
      );
      const ordered = [0, worse.interval.low, worse.score, better.score, better.interval.high, 100];
      expect(ordered.toSorted((a, b) => a - b)).toEqual(ordered);
    });
    fc.assert(property, { seed: 1 });
  });

  test("pass^k is C(passes, k) / C(tries, k)", () => {
    expect(passK(rateOf([true, true, true, false])).map(({ value }) => value)).toEqual([0.75, 0.5, 0.25, 0]);
    expect(rateOf([true, true, true]).interval.low).toBeCloseTo(0.025 ** (1 / 3), 9);
  });
});
