import { describe, expect } from "vitest";
import { has } from "../support/programs.ts";
import { team } from "../support/team.ts";
import { until } from "../support/wait.ts";
import { expectNothingLeft, LONG, studyFile, test } from "./study.ts";

/** The author scopes with their own sign-in, a second person approves, and only the runner holds one when it runs. */
async function queued(setUp, file) {
  const { azure, estate } = await setUp();
  const crew = await team({ "study.json": studyFile(file) });
  const scope = (...args) => crew.agent(["scope", "study.json", ...args], { ...azure.env, ...crew.env("author") });
  const { json: study } = await scope();
  await crew.as.approver.post(`/v1/studies/${study.study_id}/consents`, { phrase: study.consent_phrase });
  await crew.runner(["--kinds", "azure"], azure.env);
  return { crew, estate, scope, run: await crew.queue(study) };
}

describe.runIf(has("openssl", "git", "bwrap"))("an Azure study on a team's runner", () => {
  test("passes, and cannot be scoped for a host", async ({ setUp }) => {
    const { crew, estate, run, scope } = await queued(setUp, {});
    expect(await crew.report(run)).toMatchObject({ outcome: "passed", cleanup: { status: "clean" } });
    expectNothingLeft(estate);
    expect((await scope("--adapter", "external")).code).toBe(22);
  });

  test("is cancelled and cleaned up when the control plane is lost", async ({ setUp }) => {
    const { crew, estate, run } = await queued(setUp, LONG);
    await until(() => estate.runs.length > 0);
    await crew.stopServer("SIGKILL");
    await until(() => estate.configurations.size === 0);
    expectNothingLeft(estate);
    await crew.startServer();
    expect((await crew.report(run)).interrupted_by.kind).toBe("lost-contact");
  });
});
