import { execFile } from "node:child_process";
import { cpSync, existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { project, ROOT } from "../support/cli.ts";
import { commit } from "../support/team.ts";
import { switchStudy } from "./switch.ts";

const run = promisify(execFile);

/** A copy of the working tree, since packing builds, and other tests are running the build in this one. */
async function repository(folder) {
  const { stdout } = await run("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], { cwd: ROOT });
  for (const file of stdout.split("\0").filter((file) => file && existsSync(join(ROOT, file)))) {
    cpSync(join(ROOT, file), join(folder, file));
  }
  commit(folder);
}

const ORIGINS = {
  "a git URL": async (source) => ["--install-links", `git+file://${source}`],
  async "a packed tarball"(source) {
    symlinkSync(join(ROOT, "node_modules"), join(source, "node_modules"));
    const { stdout } = await run("npm", ["pack"], { cwd: source });
    return [join(source, stdout.trim().split("\n").at(-1))];
  },
};

test.each(Object.keys(ORIGINS))("installed from %s, it runs a study", { timeout: 600_000 }, async (origin) => {
  const here = project({ "study.json": switchStudy() });
  const [source, prefix] = [join(here.dir, "source"), join(here.dir, "prefix")];
  await repository(source);
  const quietly = ["--prefer-offline", "--no-audit", "--no-fund"];
  const { stderr } = await run(
    "npm",
    ["install", "--global", "--prefix", prefix, ...quietly, ...(await ORIGINS[origin](source))],
    { cwd: here.dir },
  );
  expect(stderr).not.toContain("EBADENGINE");

  const options = { cwd: here.dir, env: { ...process.env, SHAKEDOWN_HOME: here.home } };
  const shakedown = async (...args) =>
    JSON.parse((await run(join(prefix, "bin/shakedown"), [...args, "--output", "agent"], options)).stdout);
  expect(await shakedown("run", "study.json")).toMatchObject({ outcome: "passed", conclusive: true });
  expect(JSON.stringify(await shakedown("skills", "list"))).toContain("shakedown");
});
