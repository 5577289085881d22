import { expect, test } from "vitest";
import { firstBreak, link } from "./events.ts";
import { canonical, sha256 } from "./hash.ts";
import { buildReport } from "./report.ts";

const clean = { status: "clean", items: [] };
const started = ["run.started", { runner: "r", seed: 1, version: "0" }];
const finished = ["run.finished", { cleanup: clean }];
const failed = (refused) => ["run.failed", { error: { message: "no" }, refused, exit_code: 12, fields: {} }];
const cancelled = ["run.interrupted", { kind: "cancel", name: "author", reason: null }];

function chain(facts) {
  const events = [];
  for (const [type, data] of facts) {
    events.push(link(events.at(-1)?.hash ?? "plan", { seq: events.length + 1, at: 0, type, data }));
  }
  return events;
}

/** A judge that always says "passed", to show what the shared code does with that. */
function report(facts, exposed = true) {
  const judge = () => ({ outcome: "passed", verdict: "Held.", exposed, warnings: [], limitations: [], sections: {} });
  const { outcome, conclusive, exit_code, cleanup } = buildReport(
    { judge, gates: () => ({ limitations: [] }) },
    {},
    {},
    chain(facts),
  );
  return [outcome, conclusive, exit_code, cleanup.status];
}

test("only a finished, exposed, clean run exits 0", () => {
  const residue = ["run.finished", { cleanup: { status: "residue", items: [{ description: "x", status: "failed" }] } }];
  expect(report([started, finished])).toEqual(["passed", true, 0, "clean"]);
  expect(report([started, finished], false)).toEqual(["passed", false, 2, "clean"]);
  expect(report([started, residue])).toEqual(["passed", true, 1, "residue"]);
  expect(report([started])).toEqual(["aborted", false, 1, "unknown"]);
  expect(report([started, ["run.lost", { reason: "gone" }]])).toEqual(["aborted", false, 1, "unknown"]);
});

test("a refusal outranks an interruption, which outranks a crash", () => {
  expect(report([started, cancelled, failed(true), finished])).toEqual(["error", false, 12, "clean"]);
  expect(report([started, failed(false), cancelled, finished])).toEqual(["interrupted", false, 1, "clean"]);
});

test("an event's hash covers the hash before it and its own canonical JSON", () => {
  const fact = { seq: 2, at: 1.5e12, type: 'é"', data: { b: [1e21, null], a: "\n" } };
  expect(link("before", fact).hash).toBe(sha256(`before${canonical(fact)}`));
});

test("the chain shows a changed, dropped or transplanted event", () => {
  const events = chain([started, cancelled, finished]);
  expect(firstBreak("plan", events)).toBeNull();
  expect(firstBreak("another plan", events)).toBe(1);
  expect(firstBreak("plan", events.toSpliced(1, 1))).toBe(2);
  expect(firstBreak("plan", events.with(2, { ...events[2], at: 1 }))).toBe(3);
});
