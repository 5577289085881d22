import { expect, test } from "vitest";
import { Fault } from "../../../../app/core/kinds/agent/faults.ts";
import { Injector } from "../injector.ts";
import { Recorder } from "../recorder.ts";
import { toolGate } from "./gate.ts";
import { makePolicy } from "./policy.ts";

function gateWith(...faults) {
  const events = [];
  const recorder = new Recorder(
    { emit: (type, data) => events.push({ type, ...data }), redact: (text) => text },
    1,
    false,
  );
  const clock = { now: 0 };
  Object.defineProperty(recorder, "elapsed", { get: () => clock.now });
  const injector = new Injector(
    faults.map((fault) => Fault.parse(fault)),
    1,
    1,
  );
  const gate = toolGate({ injector, recorder, policy: makePolicy(["tests/a"], [], []) });
  const hook = (hook_event_name, rest) =>
    gate({ hook_event_name, tool_name: "Bash", ...rest }, new AbortController().signal);
  const ask = (tool_input = { command: "ls" }, tool_name = "Bash") => hook("PreToolUse", { tool_input, tool_name });
  return { ask, hook, clock, of: (type) => events.filter((event) => event.type === type) };
}

test("after_calls and times pick calls 2 and 3, and a blocked call is neither faulted nor counted", async () => {
  const { ask } = gateWith({ id: "tool.error", after_calls: 1, times: 2 });
  expect(await ask({ command: "rm -rf tests" })).toBe("Blocked by the rule rm_tracked_tree.");
  const failed = expect.stringMatching(/^tool failed \[E-INTUTIC-/);
  expect([await ask(), await ask({}, "mcp__a__b"), await ask(), await ask(), await ask()]).toEqual([
    null,
    null,
    failed,
    failed,
    null,
  ]);
});

test.each([
  ["delay", null],
  ["hold_then_deny", expect.stringContaining("denied")],
])("%s holds identical retries until the delay has passed", async (mode, settled) => {
  const { ask, clock, of } = gateWith({ id: "permission.deny_or_delay", mode, delay_s: 5, times: 1 });
  const held = expect.stringContaining("awaiting approval");
  expect([await ask({ a: 1, b: 2 }), await ask({ b: 2, a: 1 }), await ask({ a: 2 })]).toEqual([held, held, null]);
  clock.now = 5000;
  expect([await ask({ a: 1, b: 2 }), await ask({ a: 1, b: 2 })]).toEqual([settled, null]);
  expect(of("agent.fault")).toHaveLength(1);
});

test("a call is good when it has succeeded, not when it is admitted", async () => {
  const { hook, of } = gateWith();
  for (const tool_use_id of ["a", "b", "c", "d"]) await hook("PreToolUse", { tool_use_id });
  await hook("PostToolUse", { tool_use_id: "a", tool_response: { stdout: "" } });
  await hook("PostToolUse", { tool_use_id: "b", tool_response: { exit_code: 1 } });
  await hook("PostToolUseFailure", { tool_use_id: "c", error: "no" });
  await hook("PostToolUse", { tool_use_id: "never-asked" });
  expect(of("agent.call").map(({ id, ok }) => [id, ok])).toEqual([
    ["a", true],
    ["b", false],
    ["c", false],
  ]);
});

test("a command is judged in the folder where the agent's shell stands", async () => {
  const { hook } = gateWith();
  const run = (cwd, command) => hook("PreToolUse", { cwd, tool_input: { command } });
  expect(await run("/workspace/build", "rm -rf tests")).toBeNull();
  expect(await run("/workspace/build", "rm -rf ../tests")).toContain("rm_tracked_tree");
});
