import { describe, expect, test } from "vitest";
import { has } from "../support/programs.ts";
import { until } from "../support/wait.ts";
import { action, HEALTHY, HOLD, INJECT, lab, probe, python, RESTORE, safeguards, sh } from "./parts.ts";

const COUNTS =
  "trap 'echo INT >> signals' INT; trap 'echo TERM >> signals' TERM; : > holding; until test -e signals; do sleep 0.05; done; sleep 0.3";
const MODULE = `
import os, subprocess, time
state = []
def inject(): state.append("kept")
def hold(script):
    child = subprocess.Popen(["sh", "-c", script])
    try: time.sleep(100)
    finally: child.wait()
def spin():
    while True: time.sleep(0.01); open("spinning", "w").close()
def restore():
    os.remove("spinning"); time.sleep(0.2)
    return [state, os.path.exists("spinning")]
`;

describe.each(["SIGINT", "SIGTERM"])("%s", (name) => {
  async function interrupt(study) {
    const { stop } = study.begin(["--events-file", "events.ndjson"]);
    await study.appears("holding");
    const { code, json } = await stop(name);
    expect([code, json]).toMatchObject([
      1,
      { outcome: "interrupted", interrupted_by: { kind: "signal", name }, cleanup: { status: "clean" } },
    ]);
    expect(study.lines("signals")).toEqual([name.slice(3)]);
    const journal = study.journal();
    expect(journal).toMatchObject({
      status: "interrupted",
      interruption: { kind: "signal", name },
      steady_states: { after: null },
    });
    expect(journal.run.at(-1)).not.toHaveProperty("status");
    expect(study.read("events.ndjson")).toContain(name === "SIGINT" ? "run-signal-exit" : "run-interrupted");
    return journal;
  }

  test("reaches a process once, and the rollbacks are played", async () => {
    const study = lab({ method: [INJECT, action("hold", sh(COUNTS)), action("never", sh(": > reached"))] });
    await interrupt(study);
    expect([study.has("outage"), study.has("reached"), study.lines("undone")]).toEqual([false, false, ["restored"]]);
  });

  test.runIf(has("python3"))("ends Python calls, and the rollbacks find the same interpreter", async () => {
    const method = [
      action("inject", python("faults", "inject")),
      action("spin", python("faults", "spin"), { background: true }),
      action("wait", sh("until test -e spinning; do sleep 0.05; done")),
      action("hold", python("faults", "hold", { script: COUNTS })),
    ];
    const journal = await interrupt(
      lab({ method, rollbacks: [action("restore", python("faults", "restore"))] }, { "faults.py": MODULE }),
    );
    expect(journal.rollbacks[0].output).toEqual([["kept"], false]);
  });
});

test("a signal does not cut the rollbacks short", async () => {
  const slow = action("slow", sh(": > holding; until test -e go; do sleep 0.05; done"));
  const study = lab({ rollbacks: [slow, RESTORE] });
  const { child, output, done } = study.begin();
  await study.appears("holding");
  child.kill("SIGTERM");
  await until(() => output.stderr.includes("SIGTERM"));
  study.write("go", "");
  expect((await done).json.rollbacks).toEqual({ declared: 2, played: 2, failed: [] });
});

test("a killed run's rollbacks are played by the watchdog, with their secrets", async () => {
  const study = lab({
    configuration: { word: { type: "probe", name: "word", provider: sh("echo learnt") } },
    secrets: { app: { token: "written-in-the-file" } },
    method: [INJECT, HOLD, action("note", sh("echo ${word} ${token} >> undone"))],
    rollbacks: [{ ref: "note" }, RESTORE],
  });
  const { child } = study.begin();
  await study.appears("holding");
  child.kill("SIGKILL");
  await until(() => study.has("undone") && study.lines("undone").length === 2);
  expect(study.lines("undone")).toEqual(["learnt written-in-the-file", "restored"]);
});

test("a rollback that was played before the kill is not played again", async () => {
  const study = lab({
    rollbacks: [
      RESTORE,
      action(
        "second",
        sh("test -e holding && echo second >> undone || { : > holding; until test -e killed; do sleep 0.05; done; }"),
      ),
    ],
  });
  const { child } = study.begin();
  await study.appears("holding");
  child.kill("SIGKILL");
  study.write("killed", "");
  await until(() => study.lines("undone").includes("second"));
  expect(study.lines("undone")).toEqual(["restored", "second"]);
});

describe("a safeguard", () => {
  test("interrupts a step that floods its output, and is named", async () => {
    const flood = action("flood", sh("while :; do echo noise; sleep 0.001; done"));
    const study = lab({ controls: [safeguards({ ...HEALTHY, frequency: 0.05 })], method: [INJECT, flood] });
    expect(await study.go()).toMatchObject({
      outcome: "interrupted",
      interrupted_by: { kind: "safeguard", name: "healthy", status: "succeeded", tolerance: 0, output: { status: 1 } },
      rollbacks: { played: 1 },
    });
    expect(study.journal().safeguards).toMatchObject({ triggered_by: "healthy", run: { output: { status: 1 } } });
  });

  test("judges its first sample without waiting a period", async () => {
    const study = lab({ controls: [safeguards(probe("down", sh("false"), 0, { frequency: 1000 }))], method: [HOLD] });
    expect((await study.go()).interrupted_by.name).toBe("down");
  });

  test.each([
    ["misses", probe("guard", sh("sleep 0.3; false"))],
    ["fails", probe("guard", sh("sleep 100", { timeout: 0.1 }), { type: "range", range: [0, 1] })],
    ["cannot be judged", probe("guard", sh("true"), { type: "range", range: [0, 1] })],
  ])("that %s beforehand keeps the method from starting", async (_, guard) => {
    const report = await lab({ controls: [safeguards(guard)] }).go();
    expect(report).toMatchObject({
      interrupted_by: { kind: "safeguard", name: "guard" },
      method: { count: 0 },
      rollbacks: { played: 0 },
    });
  });
});

test("an activity can end the run with SIGUSR1, as it can upstream", async () => {
  const report = await lab({ method: [action("enough", sh("kill -USR1 $PPID; exec sleep 100"))] }).go();
  expect(report).toMatchObject({ interrupted_by: { kind: "signal", name: "SIGUSR1" }, rollbacks: { played: 1 } });
});
