import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { has } from "../support/programs.ts";
import { until } from "../support/wait.ts";
import { IMAGE, importImage } from "./image.ts";
import { mockModel, printed, repository, runStudy } from "./support.ts";

describe.runIf(has("podman", "newuidmap", "git"))("a container sandbox", () => {
  let [folder, env] = ["", {}];
  const containers = (...flags) =>
    execFileSync("podman", ["ps", "--quiet", ...flags], { env: { ...process.env, ...env }, encoding: "utf8" });
  beforeAll(() => {
    folder = mkdtempSync(join(tmpdir(), "podman-"));
    env = importImage(folder);
  });
  afterAll(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));

  test("runs a study in the image, with no way out but the proxies", async () => {
    const model = await mockModel();
    const agent = `
      import * as fs from "node:fs";
      import OpenAI from "openai";
      await new OpenAI().responses.create({ model: "gpt-5", input: "hello" });
      fs.writeFileSync("done", "");
      const get = (url) => fetch(url).then(({ status }) => status, (error) => error.cause.code);
      const seen = [fs.existsSync("/usr/bin/git"), await get("${model.env.OPENAI_BASE_URL}"), await get("https://api.forge.test")];
      console.log(JSON.stringify(seen));`;
    const faults = [
      { id: "llm.rate_limit", retry_after_s: 0, times: 1 },
      { id: "egress.credential_401", match: { host: "api.forge.test" } },
    ];
    const study = { verify: "test -e done", faults, reroute: { "api.forge.test": model.env.ANTHROPIC_BASE_URL } };
    const { report, faulted } = await runStudy(
      study,
      { "agent.mjs": agent },
      { model, env, args: ["--sandbox-image", IMAGE] },
    );
    expect(report, report.verdict).toMatchObject({
      outcome: "passed",
      sandbox: { sandbox: "podman" },
      cleanup: { status: "clean" },
    });
    expect(printed(faulted)).toEqual([false, "ECONNREFUSED", 401]);
    expect(containers("--all")).toBe("");
  });

  test.each(["SIGTERM", "SIGKILL"])("is removed after %s", async (signal) => {
    const started = repository({ agent: "sleep 7003", sandbox_image: IMAGE }, {}, await mockModel(), env).start([
      "run",
      "study.yaml",
    ]);
    await until(() => containers() !== "");
    await started.stop(signal);
    await until(() => containers("--all") === "");
  });
});
