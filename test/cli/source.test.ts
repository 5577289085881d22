import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { experiment } from "../mcp/client.ts";
import { project } from "../support/cli.ts";
import { addSubmodule, commit, gitIn, team } from "../support/team.ts";

const FILES = { "study.json": experiment({ check: "grep -x pinned 'my library/inner/version'" }) };
const UNSANDBOXED = ["--sandbox", "none"];

/** Gives a project the submodule `my library`, by a relative address, and that one the submodule `inner`. */
function withLibrary({ dir }) {
  const [library, inner] = [project(), project({ version: "pinned" })];
  commit(inner.dir);
  addSubmodule(library.dir, inner.dir, "inner");
  addSubmodule(dir, relative(dir, library.dir), "my library");
  inner.write("version", "later");
  commit(inner.dir);
  return { library: library.dir, inner: inner.dir };
}

async function reportOf(server) {
  const { study_id, consent_phrase } = (await server.agent(["scope", "study.json"], server.env("author"))).json;
  await server.as.approver.post(`/v1/studies/${study_id}/consents`, { phrase: consent_phrase });
  return server.report(await server.queue({ study_id }));
}

test("a runner fetches submodules at their pinned commits", async () => {
  const server = await team(FILES);
  withLibrary(server);
  await server.runner(UNSANDBOXED);
  expect(await reportOf(server)).toMatchObject({ outcome: "passed", conclusive: true });
});

test("a submodule must pass the runner's policy, unless it is left out", async () => {
  const server = await team(FILES);
  const { library, inner } = withLibrary(server);
  await server.runner([...UNSANDBOXED, "--allow-repo", server.dir, "--allow-repo", library]);
  expect((await reportOf(server)).error).toMatchObject({
    type: "repository-not-allowed",
    message: expect.stringContaining(inner),
  });

  gitIn(server.dir)("config", "--file=.gitmodules", "submodule.my library.update", "none");
  server.write("study.json", experiment({ check: "test ! -e 'my library/inner'" }));
  commit(server.dir);
  expect((await reportOf(server)).outcome).toBe("passed");
});

test("a repository from elsewhere cannot name a path on the runner as its submodule", async () => {
  const server = await team(FILES);
  const secret = project({ key: "the runner's own" });
  commit(secret.dir);
  addSubmodule(server.dir, secret.dir, "stolen");
  const origin = "https://127.0.0.1:1/shop.git";
  gitIn(server.dir)("remote", "add", "origin", origin);
  const served = { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: `url.${server.dir}.insteadOf`, GIT_CONFIG_VALUE_0: origin };
  await server.runner(UNSANDBOXED, served);
  expect(await reportOf(server)).toMatchObject({
    outcome: "error",
    error: { message: expect.stringContaining("stolen leads to a path on the runner") },
  });
});

test("a change inside a submodule after scoping stops a local run", async () => {
  const here = project(FILES);
  withLibrary(here);
  const { study_id, consent_phrase } = (await here.agent(["scope", "study.json"])).json;
  const run = () => here.agent(["run", study_id, "--consent", consent_phrase]);
  here.write("my library/inner/version", "edited");
  expect((await run()).json).toMatchObject({ exit_code: 12, error: { type: "source-changed" } });
  here.write("my library/inner/version", "pinned");
  expect((await run()).code).toBe(0);
});

test("under another repository's git hook, a study pins its own commit", async () => {
  const [server, other] = [await team(FILES), project({ "other.txt": "other" })];
  const [own] = [commit(server.dir), commit(other.dir)];
  const hook = { GIT_DIR: join(other.dir, ".git"), GIT_WORK_TREE: other.dir };
  const { json } = await server.agent(["scope", "study.json"], { ...server.env("author"), ...hook });
  expect(json.plan.source.commit).toBe(own);
});
