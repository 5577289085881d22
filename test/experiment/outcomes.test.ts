import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/cli.ts";
import { action, codes, control, HEALTHY, hypothesis, INJECT, lab, probe, python, RESTORE, sh } from "./parts.ts";

const SLOW_WHEN_DOWN = probe("answers", sh("test ! -e outage || exec sleep 100", { timeout: 2 }));
const FAILS = action("fails", sh("echo denied >&2; exit 7"));

test.each([
  ["it holds", {}, [], "passed", true, 0, "completed", 1],
  ["it breaks", hypothesis(HEALTHY), [], "deviated", true, 1, "completed", 1],
  ["the baseline misses", hypothesis(probe("down", sh("false"))), [], "baseline-not-met", false, 2, "completed", 1],
  [
    "a baseline tolerance cannot judge",
    hypothesis(probe("map", sh("true"), { type: "regex", pattern: "x" })),
    [],
    "probe-error",
    false,
    2,
    "failed",
    0,
  ],
  ["a probe fails after the method", hypothesis(SLOW_WHEN_DOWN), [], "probe-error", false, 2, "failed", 1],
  ["an action exits non-zero", { method: [FAILS] }, [], "passed", false, 2, "completed", 1],
  ["its tolerance accepts that", { method: [{ ...FAILS, tolerance: [0, 7] }] }, [], "passed", true, 0, "completed", 1],
  ["a rollback fails", { rollbacks: [FAILS, RESTORE] }, [], "passed", true, 1, "completed", 2],
  [
    "nothing is judged afterwards",
    {},
    ["--hypothesis-strategy", "before-method-only"],
    "passed",
    false,
    2,
    "completed",
    1,
  ],
  ["there is no hypothesis", hypothesis(), [], "passed", false, 0, "completed", 1],
  ["the method is empty", { method: [] }, [], "passed", false, 0, "completed", 1],
  ["actions are dry", hypothesis(HEALTHY), ["--dry", "actions"], "passed", false, 0, "completed", 1],
  [
    "rollbacks wait for a deviation",
    { runtime: { rollbacks: { strategy: "deviated" } } },
    [],
    "passed",
    true,
    0,
    "completed",
    0,
  ],
  [
    "a flag beats the file",
    { runtime: { rollbacks: { strategy: "never" } } },
    ["--rollback-strategy", "always"],
    "passed",
    true,
    0,
    "completed",
    1,
  ],
  [
    "a background step breaks",
    { method: [INJECT, action("x", { type: "http", url: "nowhere" }, { background: true })] },
    [],
    "aborted",
    false,
    1,
    "aborted",
    1,
  ],
  [
    "a probe tolerance exits non-zero",
    hypothesis(probe("p", sh("true"), probe("judge", sh("false")))),
    [],
    "baseline-not-met",
    false,
    2,
    "completed",
    1,
  ],
])("%s", async (_, parts, args, outcome, conclusive, exit_code, status, played) => {
  const report = await lab(parts).go(args);
  expect(report).toMatchObject({ outcome, conclusive, exit_code, journal: { status }, rollbacks: { played } });
});

test("the report, the journal and the events file tell one story", async () => {
  const study = lab({ ...hypothesis(HEALTHY), method: [INJECT, FAILS, action("big", sh("seq 5000"))] });
  const report = await study.go(["--events-file", "events.ndjson"]);
  expect(report).toMatchObject({
    schema: "chaostoolkit/agent/run/v1",
    command: "run",
    source: join(study.dir, "e.json"),
    journal_path: join(study.dir, "journal.json"),
    events_path: join(study.dir, "events.ndjson"),
    experiment: { title: "An outage", dry: null },
    steady_state: {
      before: { met: true },
      during: { iterations: 0, unmet: 0, first_unmet_iteration: null, unmet_probes: [] },
      after: {
        met: false,
        probes: [{ name: "healthy", status: "succeeded", tolerance_met: false, tolerance: 0, output: { status: 1 } }],
      },
    },
    method: { count: 3, failed: [{ name: "fails", error: "it exited with 7: denied" }] },
    rollbacks: { declared: 1, played: 1, failed: [] },
    interrupted_by: null,
    error: null,
  });
  expect((await study.agent(["report", report.run_id])).json).toEqual(report);

  const journal = study.journal();
  expect(journal).toMatchObject({ ...report.journal, deviated: true, experiment: { title: "An outage" } });
  expect(journal.start).toMatch(/^\d{4}-.*\.\d{6}\+00:00$/);
  expect(journal.run.map(({ status, output }) => [status, output.status])).toEqual([
    ["succeeded", 0],
    ["succeeded", 7],
    ["succeeded", 0],
  ]);

  const events = study.lines("events.ndjson").map((line) => JSON.parse(line));
  const check = ["hypothesis-started", "hypothesis-completed"];
  expect(events.map(({ type }) => type).filter((type) => !type.startsWith("activity"))).toEqual([
    "run-started",
    ...check,
    "method-started",
    "method-completed",
    ...check,
    "rollbacks-started",
    "rollbacks-completed",
    "run-finished",
  ]);
  expect(events.findLast(({ name }) => name === "big")).toMatchObject({
    activity_type: "action",
    output_truncated: true,
  });
  expect(events.at(-1)).toMatchObject({ status: "completed", deviated: true });
});

test("a miss during the method deviates, and --fail-fast drops what is left", async () => {
  const seen = probe("healthy", sh("test ! -e outage || { : > seen; false; }"));
  const hold = action("hold", sh("until test -e seen; do sleep 0.05; done; rm outage"), { pauses: { after: 2 } });
  const study = lab({ ...hypothesis(seen), method: [INJECT, hold, action("dropped", sh(": > reached"))] });
  const report = await study.go([
    "--hypothesis-strategy",
    "continuously",
    "--hypothesis-frequency",
    "0.05",
    "--fail-fast",
  ]);
  expect(report).toMatchObject({
    outcome: "deviated",
    exit_code: 1,
    journal: { status: "failed", deviated: false },
    steady_state: { during: { unmet: 1, unmet_probes: ["healthy"] }, after: { met: true } },
    rollbacks: { played: 1 },
  });
  expect(study.has("reached")).toBe(false);
});

test("refs, background work, repeat and bypass", async () => {
  const behind = action("behind", sh("until test -e go; do sleep 0.05; done; echo behind >> log"), {
    background: true,
  });
  const thrice = action("thrice", sh("echo thrice >> log"), {
    controls: [control("repeat", "chaosaddons.controls.repeat", { repeat_count: 3 })],
  });
  const study = lab({
    controls: [control("bypass", "chaosaddons.controls.bypass", { target_names: ["inject"] })],
    ...hypothesis(HEALTHY),
    method: [behind, thrice, INJECT, action("go", sh(": > go")), { ref: "healthy" }],
    rollbacks: [action("last", sh("echo last >> log"))],
  });
  expect(await study.go()).toMatchObject({ outcome: "passed", conclusive: true });
  expect(study.lines("log")).toEqual(["thrice", "thrice", "thrice", "behind", "last"]);
  const steps = study.journal().run.map(({ activity }) => [activity.name, activity.iteration_index ?? ""].join(""));
  expect(steps).toEqual(["behind", "thrice", "thrice1", "thrice2", "inject", "go", "healthy"]);
});

test("an output beyond what is stored is still judged whole", async () => {
  const last = { type: "regex", target: "stdout", pattern: "\\n400000$" };
  const study = lab(hypothesis(probe("long", sh("seq 400000"), last)));
  expect(await study.go()).toMatchObject({
    outcome: "passed",
    steady_state: { after: { probes: [{ output_truncated: true }] } },
  });
  expect(study.journal().steady_states.after.probes[0].output.stdout).toContain("[cut: 2688895 characters in all]");
});

test("a pattern that backtracks without end is a probe error", async () => {
  const tolerance = { type: "regex", target: "stdout", pattern: "^(a+)+$" };
  const report = await lab(hypothesis(probe("p", sh(`echo ${"a".repeat(60)}b`), tolerance))).go();
  expect(report.verdict).toContain("Simplify it");
});

test("what cannot start gives upstream's error report, and no journal", async () => {
  const study = lab({ method: [INJECT, action("typo", { type: "process", path: "no-such-program" })] });
  const error = { stage: "validation", type: "InvalidActivity", message: expect.stringContaining("no-such-program") };
  const empty = {
    schema: "chaostoolkit/agent/run/v1",
    outcome: "error",
    journal: null,
    journal_path: null,
    method: null,
    warnings: [],
  };
  expect(await study.go(["--events-file", "events"])).toMatchObject({ ...empty, exit_code: 1, error });
  expect(["outage", "journal.json", "events"].filter(study.has)).toEqual([]);
  const validation = { schema: "chaostoolkit/agent/validate/v1", command: "validate", title: "An outage" };
  expect((await study.agent(["validate", "e.json"])).json).toMatchObject({ ...validation, valid: false, error });
  expect((await study.agent(["validate", "e.json", "--schema-only"])).json).toMatchObject({
    ...validation,
    valid: true,
  });
  expect(await study.go(["--no-validation"])).toMatchObject({ outcome: "aborted", rollbacks: { played: 1 } });

  study.write("e.json", '{"title": "x", "method": [');
  expect(await study.go()).toMatchObject({ ...empty, error: { stage: "load", type: "InvalidSource" } });
});

test("the example passes, and tells a person so", async () => {
  const study = lab();
  const { code, stdout } = await study.run(["run", join(ROOT, "examples/experiment/cache-down.json")]);
  expect([code, stdout]).toEqual([0, expect.stringContaining("The steady state held before and after")]);
  expect(codes(await study.go(["--dry", "activities"]))).toEqual(["dry-run"]);
});

test("a check that ended before the first action began proves nothing", async () => {
  const study = lab({
    ...hypothesis(probe("here", python("os.path", "exists", { path: "e.json" }), true)),
    method: [probe("look first", sh("true")), action("inject", sh("true"))],
  });
  const report = await study.go(["--hypothesis-strategy", "during-method-only", "--hypothesis-frequency", "600"]);
  expect(report).toMatchObject({ outcome: "passed", conclusive: false, exit_code: 2 });
  expect(codes(report)).toEqual(["nothing-judged"]);
});
