import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { has } from "../support/programs.ts";
import { commit, team } from "../support/team.ts";
import { action, experiment, HEALTHY, hypothesis, INJECT, probe, python, sh } from "./parts.ts";

test.runIf(has("bwrap", "git", "python3"))(
  "an approved experiment runs on a team's runner, and its journal comes back",
  async () => {
    const file = experiment({
      secrets: { app: { token: { type: "env", key: "APP_TOKEN" } } },
      ...hypothesis(
        probe("here", python("os.path", "exists", { path: "mine.py" }), true),
        probe("mine", python("mine", "answer"), 42),
        HEALTHY,
      ),
      method: [INJECT, action("leak", sh("echo $token"))],
    });
    const { dir, agent, env, runner } = await team({
      "chaos/e.json": file,
      "chaos/literal.json": { ...file, secrets: { app: { token: "written-here" } } },
      "mine.py": "def answer(): return 42",
    });
    commit(dir);
    await runner(["--allow-repo", dir, "--allow-env", "APP_TOKEN"], { APP_TOKEN: "held-by-the-runner" });
    expect((await agent(["scope", "chaos/literal.json"], env("author"))).json.error.type).toBe("literal-secret");

    const { json: study } = await agent(["scope", "chaos/e.json"], env("author"));
    await agent(["approve", study.study_id, "--consent", study.consent_phrase], env("approver"));
    const { json: report } = await agent(["run", study.study_id], env("author"));
    expect(report).toMatchObject({ outcome: "deviated", conclusive: true, cleanup: { status: "clean" } });
    expect(JSON.parse(readFileSync(join(dir, "journal.json"), "utf8")).run[1].output.stdout).toBe("***\n");
  },
);
