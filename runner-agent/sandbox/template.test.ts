import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project } from "../../test/support/cli.ts";
import { addSubmodule, commit, gitIn } from "../../test/support/team.ts";
import { makeTemplate } from "./template.ts";

test.each([
  ["https://author:decoy@example.test/acme/shop.git?key=decoy", "https://example.test/acme/shop.git"],
  ["git@example.test:acme/shop.git", "git@example.test:acme/shop.git"],
  ["/srv/git/shop.git", ""],
])("the origin %s is %j in a workspace", async (remote, shown) => {
  const { dir } = project({ "a.txt": "a" });
  commit(dir);
  gitIn(dir)("config", "remote.origin.url", remote);
  const { path } = await makeTemplate(dir, project({}).dir);
  expect(gitIn(path)("config", "--default=", "remote.origin.url")).toBe(shown);
});

test("submodules come as their committed files, and leave both repositories clean", async () => {
  const [shop, library, inner] = ["a.txt", "b.txt", "c.txt"].map((name) => project({ [name]: "committed" }).dir);
  commit(inner);
  addSubmodule(library, inner, "inner");
  addSubmodule(shop, library, "vendor/my library");
  const { path, tracked } = await makeTemplate(shop, project({}).dir);
  expect(tracked).toEqual(expect.arrayContaining(["vendor/my library/b.txt", "vendor/my library/inner/c.txt"]));
  expect(readFileSync(join(path, "vendor/my library/inner/c.txt"), "utf8")).toBe("committed");
  expect([shop, path].map((dir) => gitIn(dir)("status", "--porcelain"))).toEqual(["", ""]);
});
