import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project } from "../support/cli.ts";
import { freePort } from "../support/wait.ts";

const byName = ({ json }) => Object.fromEntries(json.checks.map((check) => [check.name, check]));

test("an optional program that is missing or broken is named with its fix, and fails nothing", async () => {
  const files = { "bin/git": "#!/bin/sh\necho git version 2.99.1", "bin/uv": "#!/bin/sh\necho bad build >&2; exit 3" };
  const { dir, agent, run } = project(files);
  for (const file of Object.keys(files)) chmodSync(join(dir, file), 0o755);
  const result = await agent(["doctor"], { PATH: join(dir, "bin") });
  expect(result.code).toBe(0);
  expect(byName(result)).toMatchObject({
    database: { ok: true },
    git: { ok: true, detail: "2.99.1" },
    uv: { ok: false, detail: "It does not work: bad build" },
    python3: { ok: false, required: false, fix: expect.stringContaining("install python3") },
    bubblewrap: { ok: false, detail: expect.stringContaining("install bubblewrap") },
  });
  expect((await run(["doctor"], { PATH: join(dir, "bin") })).stdout).toMatch(/lacking +python3 .*\n +Needed only for/);
});

test("a home that cannot be written fails", async () => {
  const { dir, agent } = project({ file: "" });
  const result = await agent(["doctor"], { SHAKEDOWN_HOME: join(dir, "file/home") });
  expect(result.code).toBe(1);
  expect(byName(result).home).toMatchObject({ ok: false, fix: expect.stringContaining("SHAKEDOWN_HOME") });
});

test("a server that cannot be reached fails", async () => {
  const result = await project().agent(["doctor", "--server", `http://127.0.0.1:${await freePort()}`]);
  expect(result.code).toBe(1);
  expect(byName(result).server.detail).toContain("Could not reach");
});
