import { execFile } from "node:child_process";
import { cpSync, existsSync } from "node:fs";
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

test("packed from a git URL and installed elsewhere, it runs a study", { timeout: 600_000 }, async () => {
  const here = project({ "study.json": switchStudy() });
  const [source, prefix] = [join(here.dir, "source"), join(here.dir, "prefix")];
  await repository(source);
  const npm = (...args) => run("npm", [...args, "--prefer-offline", "--no-audit", "--no-fund"], { cwd: here.dir });
  const tarball = (await npm("pack", `git+file://${source}`)).stdout.trim().split("\n").at(-1);
  const { stderr } = await npm("install", "--global", "--prefix", prefix, `./${tarball}`);
  expect(stderr).not.toContain("EBADENGINE");

  const options = { cwd: here.dir, env: { ...process.env, SHAKEDOWN_HOME: here.home } };
  const shakedown = async (...args) =>
    JSON.parse((await run(join(prefix, "bin/shakedown"), [...args, "--output", "agent"], options)).stdout);
  expect(await shakedown("run", "study.json")).toMatchObject({ outcome: "passed", conclusive: true });
  expect(JSON.stringify(await shakedown("skills", "list"))).toContain("shakedown");
});
