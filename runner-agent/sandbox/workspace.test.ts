import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project } from "../../test/support/cli.ts";
import { Workspaces } from "./workspaces.ts";

const sh = (cwd, script) => execFileSync("sh", ["-ec", script], { cwd, encoding: "utf8" });
const LISTING = "find . -printf '%p %y %m %l\\n' | sort; find . -type f | sort | xargs cat";

test.each([
  ["a write that keeps size and time", "cp -p a/b/one t; printf 9 > a/b/one; touch -r t a/b/one; rm t", true],
  ["a renamed folder", "mv a z", true],
  ["swapped files", "mv two t; mv a/b/one two; mv t a/b/one", true],
  ["a folder replaced by a link to another", "rm -r a; ln -s ../outside a", true],
  ["a file replaced by a folder or a pipe", "rm two link; mkdir -p two/deep; mkfifo link", true],
  ["closed folders", "mkdir -p new/shut; touch new/shut/x; chmod 000 new/shut new a/b; chmod +x two", true],
  ["a name that is not text", "touch \"$(printf 'a/\\377')\"", false],
])("a workspace is fresh again after %s", async (_, script, reused) => {
  const { dir } = project({ "template/a/b/one": "1", "template/two": "2", "outside/b/one": "decoy" });
  const template = join(dir, "template");
  sh(template, "ln -s two link");
  const pool = new Workspaces(template, dir);
  let workspace = await pool.take();
  for (let round = 0; round < 2; round++) {
    const { path } = workspace;
    sh(path, script);
    pool.giveBack(workspace);
    workspace = await pool.take();
    expect(sh(workspace.path, LISTING)).toBe(sh(template, LISTING));
    expect([workspace.path === path, await workspace.touched()]).toEqual([reused, []]);
  }
  expect(sh(dir, "cat outside/b/one")).toBe("decoy");
});

test("copies made ahead are handed out, and the rest removed", async () => {
  const { dir } = project({ "template/one": "1" });
  const pool = new Workspaces(join(dir, "template"), dir, 3);
  await pool.take();
  expect(sh((await pool.take()).path, "cat one")).toBe("1");
  await pool.close();
  expect(readdirSync(dir).filter((name) => name.startsWith("workspace"))).toEqual(["workspace-0", "workspace-1"]);
});
