import { execFileSync } from "node:child_process";
import { delimiter, dirname } from "node:path";
import { describe, expect, test } from "vitest";
import { inspect } from "../../runner-agent/process/table.ts";
import { findProgram, has } from "../support/programs.ts";
import { action, codes, control, hypothesis, INJECT, lab, probe, python, sh } from "./parts.ts";

const EXTENSION = `
import datetime, decimal, multiprocessing, os, subprocess, threading, time
from chaoslib.exceptions import ActivityFailed, InterruptExecution
from chaoslib.types import Configuration, Secrets
print("noise on import")
both = threading.Barrier(2)
def given(x, configuration: Configuration = None, secrets: Secrets = None):
    print("noise"); os.system("echo more noise"); os.environ["SHARED"] = "by python"
    return [x, configuration, sorted(secrets or [])]
def meet(): both.wait(60)
def odd(): return [datetime.date(2020, 1, 2), b"x", float("nan"), (1,), {1: 2}]
def price(): return decimal.Decimal("1.5")
def above(limit, value=None): return value > limit
def fail(): raise ActivityFailed("no such pod")
def stop(): raise InterruptExecution("enough")
def daemon(): return subprocess.Popen(["sleep", "60"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).pid
def pool():
    with multiprocessing.get_context("fork").Pool(1) as workers: workers.apply_async(time.sleep, [1000]); time.sleep(0.2)
def crash(): os._exit(3)
`;

const CONTROL = `
from chaoslib.exceptions import InterruptExecution
def note(*words): print(*words, file=open("log", "a"))
class Handler:
    def finish(self, journal): note("finish", journal["status"])
def configure_control(event_registry, tag, **_): note("configure", tag); event_registry.register(Handler())
def cleanup_control(): note("cleanup")
def before_experiment_control(context, configuration, tag): configuration["word"] = "changed"
def before_activity_control(context, tag):
    note("before", context["name"])
    if context["name"] == "forbidden": raise InterruptExecution("not today")
def after_activity_control(context, state, tag):
    if state: state["tag"] = tag
def after_method_control(context, state, tag): raise ValueError("a bug")
def after_experiment_control(context, state, tag): state["mine"] = state["status"]; state["deviated"] = True
`;

const ext = (func, args = {}, more = {}) => python("extension", func, args, more);
const files = { "extension.py": EXTENSION, "watcher.py": CONTROL };

describe.runIf(has("python3"))("Python", () => {
  test("calls share one interpreter, overlap, and print nothing on stdout", async () => {
    const study = lab(
      {
        configuration: { n: 3 },
        secrets: { one: { a: "first-secret" }, two: { b: "second-secret" } },
        ...hypothesis(
          probe("price", ext("price"), [1, 2]),
          probe("above", ext("price"), probe("judge", ext("above", { limit: 1 }))),
        ),
        method: [
          action("meet", ext("meet"), { background: true }),
          action("meet", ext("meet")),
          action("given", ext("given", { x: "${n}" }, { secrets: ["two", "unknown"] })),
          action("odd", ext("odd")),
          action("env", sh("printenv SHARED")),
          action("pool", ext("pool")),
        ],
      },
      files,
    );
    expect(await study.go()).toMatchObject({ outcome: "passed", conclusive: true });
    expect(
      study
        .journal()
        .run.slice(2)
        .map(({ output }) => output),
    ).toMatchObject([
      [3, { n: 3 }, ["b"]],
      ["2020-01-02", "b'x'", "nan", [1], { 1: 2 }],
      { stdout: "by python\n" },
      null,
    ]);
  });

  test("an exception or a crash fails its activity alone, and InterruptExecution ends the run", async () => {
    const method = ["fail", "crash", "price", "stop", "price"].map((func) => action(func, ext(func)));
    const report = await lab({ method }, files).go();
    expect(report.method).toMatchObject({
      count: 4,
      failed: [{ error: expect.stringMatching(/ActivityFailed: no such pod$/) }, { name: "crash" }],
    });
    expect(report).toMatchObject({ interrupted_by: { kind: "control", reason: "enough" }, rollbacks: { played: 1 } });
  });

  test.runIf(process.platform === "linux")(
    "what a rollback starts is the restored state, and alone outlives the run",
    async () => {
      const study = lab(
        { method: [action("hog", ext("daemon"))], rollbacks: [action("restart", ext("daemon"))] },
        files,
      );
      await study.go();
      const { run, rollbacks } = study.journal();
      const alive = [run, rollbacks].map(([{ output: pid }]) => inspect(pid) !== null && process.kill(pid));
      expect(alive).toEqual([false, true]);
    },
  );

  test.each([
    [{ method: [action("a", python("absent", "f"))] }, "InvalidActivity", "cannot be imported"],
    [{ method: [action("a", ext("absent"))] }, "InvalidActivity", 'no function "absent"'],
    [{ method: [action("a", ext("given"))] }, "InvalidActivity", "missing a required argument"],
    [{ controls: [control("c", "chaosaddons.controls.safegaurds")] }, "InvalidControl", "cannot be imported"],
  ])("validation refuses %j", async (parts, type, message) => {
    const { json, code } = await lab(parts, files).agent(["validate", "e.json"]);
    expect([code, json.error]).toMatchObject([
      1,
      { stage: "validation", type, message: expect.stringContaining(message) },
    ]);
  });

  test("a control's hooks run in order, change what they are given, and cannot rewrite the result", async () => {
    const method = [action("echo", sh("echo $word")), INJECT, action("forbidden", sh("true"))];
    const controls = { watcher: control("ignored", "watcher", { tag: "t" }) };
    const study = lab({ configuration: { word: "written" }, method }, { ...files, "controls.json": controls });
    const report = await study.go(["--control-file", "controls.json"]);
    expect(report.interrupted_by).toEqual({ kind: "control", name: "watcher", reason: "not today" });
    expect(codes(report)).toEqual(["control-failed"]);
    const befores = ["up", "echo", "inject", "forbidden", "restore"].map((name) => `before ${name}`);
    expect(study.lines("log")).toEqual(["configure t", ...befores, "cleanup", "finish interrupted"]);
    expect(study.journal()).toMatchObject({
      mine: "interrupted",
      deviated: false,
      run: [{ tag: "t", output: { stdout: "changed\n" } }, {}],
    });
  });
});

const WHEEL = `
import zipfile
with zipfile.ZipFile("tiny-1.0-py3-none-any.whl", "w") as wheel:
    wheel.writestr("tiny.py", "def answer(): return 42")
    wheel.writestr("tiny-1.0.dist-info/METADATA", "Metadata-Version: 2.1\\nName: tiny\\nVersion: 1.0\\n")
    wheel.writestr("tiny-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
    wheel.writestr("tiny-1.0.dist-info/RECORD", "")
`;

describe.runIf(has("python3", "uv"))("runtime.python", () => {
  function needing(runtime, method = [INJECT]) {
    const env = {
      PATH: [process.env.PATH, dirname(findProgram("uv"))].join(delimiter),
      UV_OFFLINE: "1",
      UV_NO_CACHE: "1",
    };
    const study = lab(
      { runtime: { python: runtime }, method, ...hypothesis(probe("answer", python("tiny", "answer"), 42)) },
      {},
      env,
    );
    execFileSync("python3", ["-c", WHEEL], { cwd: study.dir });
    return study;
  }

  test.each([false, true])("installs a dependency (isolated: %s)", async (isolated) => {
    const study = needing({ dependencies: ["./tiny-1.0-py3-none-any.whl"], isolated });
    expect((await study.go()).outcome).toBe("passed");
    expect((await study.agent(["validate", "e.json"])).json.valid).toBe(true);
  });

  test("a version gives an interpreter of that version, with the dependencies", async () => {
    const version = String(
      execFileSync("python3", ["-c", "import sys; print('%d.%d' % sys.version_info[:2], end='')"]),
    );
    const study = needing({ version, dependencies: ["./tiny-1.0-py3-none-any.whl"] }, [
      action("which", python("platform", "python_version")),
    ]);
    expect((await study.go()).outcome).toBe("passed");
    expect(study.journal().run[0].output).toMatch(`${version}.`);
  });

  test.each([{ dependencies: ["./absent-1.0-py3-none-any.whl"] }, { version: "2.1" }, { dependencies: "tiny" }])(
    "%j gives an error report",
    async (runtime) => {
      const study = needing(runtime);
      expect(await study.go()).toMatchObject({
        outcome: "error",
        exit_code: 1,
        journal: null,
        error: { stage: "runtime" },
      });
      expect(study.has("outage")).toBe(false);
    },
  );
});

test.runIf(has("python3"))("sys.exit ends the method, and the rollbacks play", async () => {
  const method = [action("leave", python("mine", "leave")), action("later", sh(": > later"))];
  const study = lab({ method }, { "mine.py": "import sys\ndef leave(): sys.exit('wrong cluster')" });
  expect(await study.go()).toMatchObject({
    outcome: "interrupted",
    interrupted_by: { reason: expect.stringContaining("wrong cluster") },
    rollbacks: { played: 1 },
  });
  expect(study.has("later")).toBe(false);
});
