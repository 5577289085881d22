import { expect, test } from "vitest";
import { project } from "../support/cli.ts";
import { freePort, until } from "../support/wait.ts";
import { alive, shop, study } from "./study.ts";

const LONG = { warmup: 0, baseline: "1s", inject: "10m", recovery: "1s" };
const step = (name, at) => ({
  type: "command",
  name,
  run: `echo ${name} >> begun`,
  undo: `echo ${name} >> undone`,
  at,
});
const STEPS = [step("A", 0), step("B", "100ms"), step("C", "9m")];

test.each(["SIGTERM", "SIGINT", "SIGKILL"])(
  "%s undoes what was begun, once and last first, even with a service frozen",
  async (signal) => {
    const folder = shop({ faults: [...STEPS, { type: "pause", service: "shop" }], windows: LONG });
    const run = folder.begin();
    await until(() => folder.lines("begun").length === 2);
    const result = await run.stop(signal);
    await until(() => folder.lines("undone").length >= 2 && !folder.pids().some(alive));
    expect(folder.lines("undone")).toEqual(["B", "A"]);
    if (signal === "SIGKILL") return;
    expect(result.json).toMatchObject({
      outcome: "interrupted",
      interrupted_by: { kind: "signal", name: signal },
      cleanup: { status: "clean" },
    });
  },
);

test("a probe error under the fault still undoes it, once", async () => {
  const signals = { up: { command: "sleep 0.5; test ! -e begun && echo 1" } };
  const { report, lines } = await study({ faults: STEPS[0], signals, steady_state: "up > 0" });
  expect(report.outcome).toBe("probe-error");
  expect(lines("undone")).toEqual(["A"]);
});

test.each(["repetition.started", "window.opened", "window.closed", "fault.lifted", "check"])(
  "a signal after %s ends the run cleanly",
  async (type) => {
    const folder = shop({
      faults: STEPS[0],
      checks: { command: "touch checking; echo $$ 0 >> started.log; exec sleep 600" },
    });
    const run = folder.begin();
    await (type === "check" ? until(() => folder.pids().length === 2) : folder.reached(type));
    const { json } = await run.stop();
    expect(json).toMatchObject({ outcome: "interrupted", conclusive: false, cleanup: { status: "clean" } });
    expect(folder.lines("undone").length).toBe(json.cleanup.items.length);
    expect(folder.lines("undone").length).toBeGreaterThanOrEqual(folder.lines("begun").length);
    folder.expectNothingRunning();
  },
);

test("a cancel in repetition 2 of 10 lifts the fault, and no third begins", async () => {
  const hold = "sleep $(( ($(wc -l < started.log) - 1) * 600 ))";
  const folder = shop({
    env: { FLAWS: "fallback" },
    repeat: 10,
    checks: { command: hold, timeout: "20m" },
    windows: { ...LONG, inject: "2s" },
  });
  const run = folder.begin();
  await folder.reached("fault.armed", ({ repetition }) => repetition === 2);
  const runId = (await folder.agent(["list"])).json.items[0].latest_run.run_id;
  await folder.agent(["cancel", runId]);
  const { json } = await run.done;
  expect(json).toMatchObject({ outcome: "interrupted", interrupted_by: { kind: "cancel" } });
  expect(folder.pids()).toHaveLength(2);
  expect(folder.events().filter(({ type }) => type === "fault.lifted")).toHaveLength(2);
  folder.expectNothingRunning();
});

const FLOODS = Number(process.env.FLOOD_RUNS ?? 5);

test("a stop rule that trips while a fault's command floods its output never hangs", {
  timeout: FLOODS * 60_000,
}, async () => {
  const faults = { type: "command", run: "touch broken; exec yes flood", undo: "rm broken" };
  const signals = { sound: { command: "test -e broken; echo $?" } };
  const rules = { signals, interval: "50ms", steady_state: "sound == 1", stop_when: "sound == 0" };
  const folder = project({
    "study.json": { name: "flood", faults, ...rules, windows: { ...LONG, baseline: "400ms" } },
  });
  for (let count = 0; count < FLOODS; count++) {
    const { json } = await folder.agent(["run", "study.json"]);
    expect(json, json.verdict).toMatchObject({
      interrupted_by: { kind: "safeguard", name: "sound == 0" },
      cleanup: { status: "clean" },
    });
  }
});

test("what a service detaches while it shuts down does not survive, and its port is free", async () => {
  const port = await freePort();
  const command = `trap 'PORT=${port} setsid node shop.mjs & until [ $(wc -l < started.log) = 2 ]; do sleep 0.1; done; exit' TERM; node shop.mjs & wait`;
  const { pids } = await study({ shop: { command } });
  expect(pids()).toHaveLength(2);
  await expect(fetch(`http://127.0.0.1:${port}/health`)).rejects.toThrow();
});
