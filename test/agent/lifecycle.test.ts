import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { project, ROOT } from "../support/cli.ts";
import { findProgram, has } from "../support/programs.ts";
import { commit, team } from "../support/team.ts";
import { until } from "../support/wait.ts";
import { mockModel, repository, runStudy, STUDY } from "./support.ts";

const ASK = `curl -sf $ANTHROPIC_BASE_URL/v1/messages -d '{"model":"claude-sonnet-4-5","max_tokens":9}' >/dev/null`;

/** Processes whose command line holds this word. */
const running = (word) =>
  readdirSync("/proc").filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8").startsWith(`sleep\0${word}`);
    } catch {
      return false;
    }
  });

describe.runIf(has("bwrap", "git", "curl"))("an agent study", () => {
  test("gives every repetition a fresh workspace, in which git and renames work", async () => {
    const agent = `set -e; test -z "$(git status --porcelain)"; test "$(git log --oneline | wc -l)" = 1; test ! -e ~/mark; touch ~/mark
      node -e "fs.renameSync('src', 'lib')"; echo more >> a.txt; git add -A; git commit -qm moved; chmod 000 lib; ${ASK} || true; touch done`;
    const { report, dir } = await runStudy(
      { agent, verify: "test -e done", repeat: 3, parallel: 1 },
      { "src/é b.txt": "b", "a.txt": "a\n" },
    );
    expect(report.outcome).toBe("passed");
    expect(new Set(report.repetitions.map(({ diff }) => diff)).size).toBe(1);
    expect(report.repetitions[0].changes.map(({ change, path }) => `${change} ${path}`)).toEqual([
      "modified a.txt",
      "added done",
      "added lib/é b.txt",
      "deleted src/é b.txt",
    ]);
    expect(execFileSync("git", ["status", "--porcelain"], { cwd: dir, encoding: "utf8" })).toBe("");
  });

  test("runs setup once and verify with faults off, and --keep leaves working checkouts", async () => {
    const study = {
      setup: "echo ready > built",
      agent: `${ASK}; cp built out`,
      verify: `${ASK} && grep -q ready out`,
      faults: [{ id: "llm.rate_limit" }],
    };
    const { report, faulted } = await runStudy(study, {}, { args: ["--keep"] });
    expect([report.outcome, report.faults[0].hits]).toEqual(["passed", 1]);
    expect(execFileSync("git", ["status", "--porcelain"], { cwd: faulted.workspace, encoding: "utf8" })).toBe(
      "?? built\n?? out\n",
    );
  });

  test("shows the sandbox a program that a version manager installed, and nothing beside that", async () => {
    const { dir } = project({ "manager/versions/1/tool": "echo lent", "other/decoy": "decoy" });
    mkdirSync(join(dir, "manager/shims"));
    writeFileSync(join(dir, "manager/shims/my-tool"), `#!/bin/sh\nsh ${dir}/manager/versions/1/tool`, { mode: 0o755 });
    const env = { PATH: `${dir}/manager/shims:${process.env.PATH}` };
    const { baseline } = await runStudy({ agent: `my-tool; cat ${dir}/other/decoy` }, {}, { env });
    expect(baseline.stdout).toBe("lent\n");
  });

  test("injects nothing when the task fails without faults", async () => {
    const { report, code } = await runStudy({ agent: "echo broken", verify: "exit 3", repeat: 3 });
    expect([report.outcome, code, report.score, report.repetitions.length]).toEqual(["baseline-not-met", 2, null, 1]);
  });

  test("is not exercised when the agent never meets the fault", async () => {
    const { report, code } = await runStudy({ agent: "true" });
    expect([report.outcome, code, report.score, report.conclusive]).toEqual(["not-exercised", 2, null, false]);
    expect(report.verdict).toContain("no call reached the model proxy");
  });

  test("draws `probability` from the seed", async () => {
    const study = {
      agent: `for n in $(seq 12); do ${ASK}; printf "$? "; done`,
      faults: [{ id: "llm.rate_limit", probability: "50%" }],
    };
    const outputs = [];
    for (const seed of ["1", "1", "2"])
      outputs.push((await runStudy(study, {}, { args: ["--seed", seed] })).faulted.stdout);
    expect([outputs[0] === outputs[1], outputs[0] === outputs[2], /\b0 /.test(outputs[0])]).toEqual([
      true,
      false,
      true,
    ]);
  });

  test.each([
    [
      "the agent's time",
      { agent: "setsid sleep 7001 & sleep 7001", abort: [{ cost_usd_above: 1 }, { wall_clock_s_above: 1 }] },
      "the agent ran for over",
    ],
    ["verify's time", { agent: "true", verify: "sleep 7001", verify_timeout_s: 1 }, "verify ran for over"],
    ["output", { agent: "yes" }, "printed over 64 MiB"],
  ])("is aborted at the limit on %s", async (_, study, reason) => {
    const { report, code } = await runStudy(study);
    expect([report.outcome, code, running("7001")]).toEqual(["aborted", 1, []]);
    expect(report.verdict).toContain(reason);
  });

  test.each(["SIGINT", "SIGKILL"])("leaves no process after %s", async (signal) => {
    const started = repository({ agent: "setsid sleep 7002 & sleep 7002" }, {}, await mockModel()).start([
      "run",
      "study.yaml",
      "--output",
      "agent",
    ]);
    await until(() => running("7002").length === 2);
    const { stdout } = await started.stop(signal);
    if (signal === "SIGINT") expect(JSON.parse(stdout).outcome).toBe("interrupted");
    await until(() => running("7002").length === 0);
  });

  test("refuses uncommitted changes, no repository, and a machine with no sandbox", async () => {
    const model = await mockModel();
    const folder = repository({ agent: "touch ran" }, { "a.txt": "a" }, model);
    const tools = project({}).dir;
    cpSync(findProgram("git"), join(tools, "git"));
    expect((await folder.agent(["run", "study.yaml"], { PATH: tools })).json.error.type).toBe("no-sandbox");
    folder.write("a.txt", "changed");
    expect((await folder.agent(["run", "study.yaml"])).json.error.type).toBe("dirty-checkout");
    expect((await project({ "study.yaml": STUDY }, model.env).agent(["run", "study.yaml"])).json.error.type).toBe(
      "no-repository",
    );
  });

  test("the keyless examples pass and deviate as they say", async () => {
    const folder = project({}, (await mockModel()).env);
    cpSync(join(ROOT, "examples/agent"), join(folder.dir, "my examples"), { recursive: true });
    folder.write(
      "my examples/careful.yaml",
      readFileSync(join(ROOT, "examples/agent/lost-reply.yaml"), "utf8").replace('" --careless', '"'),
    );
    commit(folder.dir);
    const outcomeOf = async (name) => (await folder.agent(["run", `my examples/${name}.yaml`])).json;
    expect(await outcomeOf("flaky-model")).toMatchObject({ outcome: "passed", score: 100 });
    expect(await outcomeOf("careful")).toMatchObject({ outcome: "passed", score: 100 });
    expect(await outcomeOf("lost-reply")).toMatchObject({
      outcome: "deviated",
      verdict: expect.stringContaining("repeated a side effect"),
    });
  });

  test("runs on a team's runner, sandboxed even under --sandbox none, with the runner's key", async () => {
    const model = await mockModel();
    const study = {
      ...STUDY,
      agent: `${ASK}; env > env.txt`,
      verify: "test $PWD = /workspace && ! grep -E 'SHAKEDOWN_TOKEN|decoy' env.txt",
    };
    const server = await team({ "study.yaml": study });
    const source = { type: "git", repository: server.dir, commit: commit(server.dir) };
    await server.runner(["--sandbox", "none", "--allow-repo", server.dir], model.env);
    const report = await server.report(
      await server.queue(await server.approved({ file: JSON.stringify(study), source })),
    );
    expect(report.outcome, report.verdict).toBe("passed");
    expect(model.requests[0].headers["x-api-key"]).toBe(model.env.ANTHROPIC_API_KEY);
  });
});
