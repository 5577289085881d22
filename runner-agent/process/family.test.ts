import { execSync, spawn } from "node:child_process";
import { tmpdir } from "node:os";
import { expect, onTestFinished, test } from "vitest";
import { until } from "../../test/support/wait.ts";
import { createFamily, descendants, newLineage } from "./family.ts";
import { createRedactor } from "./redactor.ts";
import { inspect, markOf, withDescendants } from "./table.ts";
import { terminate } from "./terminate.ts";

function setUp() {
  const lineage = newLineage();
  const env = { PATH: process.env.PATH };
  const family = createFamily({ lineage, folder: tmpdir(), env, redactor: createRedactor(), record() {} });
  onTestFinished(() => terminate(() => descendants(lineage, ["work", "service", "undo"]), "SIGKILL", 0));
  return { ...family, end: (graceMs = 10_000) => family.end(["work", "service", "undo"], "SIGTERM", graceMs) };
}

/** Prints the id of a daemon that keeps nothing of its parent: no session, environment or open file. */
const DAEMON = "setsid env -i /bin/sleep 600 </dev/null >/dev/null 2>&1 & echo $!";

test("gives a child's output and exit code, and 127 for a program or folder that is missing", async () => {
  const family = setUp();
  const echo = family.spawn({ name: "echo", run: "cat; echo $A >&2; exit 3", input: "in", env: { A: "a b" } });
  expect(await echo.exited).toEqual({ code: 3, signal: null, timedOut: false, stdout: "in", stderr: "a b\n" });
  const missing = await family.spawn({ name: "x", run: ["no-such-program"] }).exited;
  expect([missing.code, missing.stderr]).toEqual([127, expect.stringContaining("no-such-program")]);
  const lost = await family.spawn({ name: "x", run: "true", cwd: "/no/such/folder" }).exited;
  expect([lost.code, lost.stderr]).toEqual([127, expect.stringContaining("/no/such/folder")]);
});

test("a child that leaves its pipes to a background job still counts as exited", async () => {
  expect(await setUp().spawn({ name: "x", run: "sleep 600 & echo done" }).exited).toMatchObject({
    code: 0,
    stdout: "done\n",
  });
});

test("ends a daemon that has shed every tie, and touches no other process", async () => {
  const family = setUp();
  const bystander = spawn("sleep", ["600"]);
  onTestFinished(() => bystander.kill());
  const daemon = Number((await family.spawn({ name: "x", run: DAEMON }).exited).stdout);
  expect(markOf(daemon)).toBeGreaterThan(0);
  expect(await family.end()).toEqual([]);
  expect([inspect(daemon), inspect(bystander.pid)?.name]).toEqual([null, "sleep"]);
});

test("ends what a child starts while it shuts down, after signalling the child once", async () => {
  const run = `trap 'echo signalled; sleep 0.2; ${DAEMON}; exit' TERM; echo ready; while :; do sleep 0.05; done`;
  const child = setUp().spawn({ name: "x", run });
  await until(() => child.tail());
  const lines = (await child.stop()).stdout.trim().split("\n");
  expect(lines).toEqual(["ready", "signalled", expect.stringMatching(/^\d+$/)]);
  expect(inspect(Number(lines[2]))).toBeNull();
});

test("finds a daemon whose parent started it and exited while the processes were being read", () => {
  let daemon = 0;
  const found = withDescendants(({ pid }) => {
    daemon ||= Number(execSync(DAEMON));
    return pid === daemon;
  });
  process.kill(daemon);
  expect(found.map(({ pid }) => pid)).toEqual([daemon]);
});

test("kills a child that ignores the signal, and wakes one that is paused", async () => {
  const family = setUp();
  const deaf = family.spawn({ name: "x", run: "trap '' TERM; echo ready; sleep 600" });
  const paused = family.spawn({ name: "x", run: ["sleep", "600"] });
  await until(() => deaf.tail());
  paused.kill("SIGSTOP");
  await until(() => paused.members()[0].state === "T");
  expect((await deaf.stop("SIGTERM", 100)).signal).toBe("SIGKILL");
  expect((await paused.stop()).signal).toBe("SIGTERM");
});

test("stops a child at its timeout, and relays the signal that stopped its run", async () => {
  const family = setUp();
  expect((await family.spawn({ name: "x", run: "sleep 600", timeoutMs: 50 }).exited).timedOut).toBe(true);
  const signal = AbortSignal.abort({ kind: "signal", name: "SIGINT" });
  expect((await family.spawn({ name: "x", run: ["sleep", "600"], signal }).exited).signal).toBe("SIGINT");
});

test("a daemon that an undo restarted is left running", async () => {
  const family = setUp();
  const daemon = Number((await family.spawn({ name: "x", run: DAEMON, role: "undo" }).exited).stdout);
  await family.end();
  expect(inspect(daemon)).not.toBeNull();
});
