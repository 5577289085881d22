import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { project } from "../../test/support/cli.ts";
import { commit } from "../../test/support/team.ts";
import { makeTemplate } from "./template.ts";

const git = (cwd, ...args) => execFileSync("git", args, { cwd, encoding: "utf8" });

test.each([
  ["https://author:decoy@example.test/acme/shop.git?key=decoy", "https://example.test/acme/shop.git"],
  ["git@example.test:acme/shop.git", "git@example.test:acme/shop.git"],
  ["/srv/git/shop.git", ""],
])("the origin %s is %j in a workspace", async (remote, shown) => {
  const { dir } = project({ "a.txt": "a" });
  commit(dir);
  git(dir, "config", "remote.origin.url", remote);
  const { path } = await makeTemplate(dir, project({}).dir);
  expect(git(path, "config", "--default=", "remote.origin.url").trim()).toBe(shown);
});
