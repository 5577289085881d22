import { chmodSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project, ROOT } from "../support/cli.ts";

const NAMES = readdirSync(join(ROOT, "skills")).sort();
const [FIRST] = NAMES;
const bundled = readFileSync(join(ROOT, "skills", FIRST, "SKILL.md"), "utf8");
const INSTALL = ["skills", "install", "--target", "claude", "--scope", "workspace"];

/** A project whose home folder and PATH lie inside it. */
function place(files = {}) {
  const made = project(files);
  const env = {
    HOME: join(made.dir, "me"),
    PATH: join(made.dir, "bin"),
    CODEX_HOME: "",
    XDG_CONFIG_HOME: "",
    APPDATA: "",
  };
  if (files["bin/fault"]) chmodSync(join(made.dir, "bin/fault"), 0o755);
  const read = (file) => readFileSync(join(made.dir, file), "utf8");
  return { ...made, read, agent: (args, extra) => made.agent(args, { ...env, ...extra }) };
}

test("list and show", async () => {
  const { run } = project();
  const lines = (await run(["skills", "list"])).stdout.trimEnd().split("\n");
  expect(lines.map((line) => /^(.+)\t.{40,}$/.exec(line)[1])).toEqual(NAMES);
  expect((await run(["skills", "show", FIRST])).stdout).toBe(bundled);
  const unknown = await run(["skills", "show", FIRST.slice(0, -1)]);
  expect(unknown).toMatchObject({ code: 1, stderr: expect.stringContaining(`Did you mean "${FIRST}"?`) });
});

test.each([
  ["claude", "workspace", {}, ".claude"],
  ["claude", "home", {}, "me/.claude"],
  ["codex", "workspace", {}, ".agents"],
  ["codex", "home", {}, "me/.codex"],
  ["codex", "home", { CODEX_HOME: "code x" }, "code x"],
  ["opencode", "workspace", {}, ".opencode"],
  ["opencode", "home", {}, "me/.config/opencode"],
  ["opencode", "home", { APPDATA: "data" }, "data/opencode"],
  ["opencode", "home", { APPDATA: "data", XDG_CONFIG_HOME: "xdg" }, "xdg/opencode"],
])("%s, %s, %j installs under %s", async (target, scope, env, root) => {
  const { agent, dir } = place();
  expect((await agent(["skills", "install", "--target", target, "--scope", scope], env)).code).toBe(0);
  expect(readdirSync(join(dir, root, "skills")).sort()).toEqual(NAMES);
});

test("a changed skill is kept, the others install, and --force replaces it", async () => {
  const { agent, write, read, dir } = place();
  const statuses = async (...more) => {
    const { code, json } = await agent([...INSTALL, ...more]);
    return [code, ...new Set(json.skills.map(({ status }) => status))];
  };
  expect(await statuses("--skill", FIRST)).toEqual([0, "installed"]);
  expect(read(`.claude/skills/${FIRST}/SKILL.md`)).toBe(bundled);
  write(`.claude/skills/${FIRST}/mine.md`, "notes");
  expect(await statuses()).toEqual([1, "differs", "installed"]);
  expect(read(`.claude/skills/${FIRST}/mine.md`)).toBe("notes");
  expect(await statuses("--force")).toEqual([0, "replaced", "unchanged"]);
  expect(existsSync(join(dir, `.claude/skills/${FIRST}/mine.md`))).toBe(false);
});

test("without a terminal the scope is required, and an unknown skill installs nothing", async () => {
  const { agent, dir } = place();
  expect((await agent(INSTALL.slice(0, 4))).json.error.message).toContain("--scope");
  expect((await agent([...INSTALL, "--skill", FIRST, "--skill", "../docs"])).json.error.stage).toBe("usage");
  expect(existsSync(join(dir, ".claude"))).toBe(false);
});

// A script stands in for the program `fault`.
const fault = (version, exit) => ({
  "bin/fault": `#!/bin/sh\n[ "$1" = --version ] && echo fault ${version} && exit\necho "$@" > asked; exit ${exit}`,
});

test("fault installs its own skill alongside, unless told not to", async () => {
  const { agent, read, dir } = place(fault("1.2.0", 0));
  expect((await agent([...INSTALL, "--no-fault"])).json.fault).toBeNull();
  expect(existsSync(join(dir, "asked"))).toBe(false);
  expect((await agent(INSTALL)).json.fault.installed).toBe(true);
  expect(read("asked")).toBe("skill install --target claude --scope workspace\n");
});

test.each([
  [fault("0.17.1", 0), /1\.0 or later/],
  [fault("1.0.0", 3), /could not install/],
  [{}, /not on PATH/],
])("trouble with fault is only a warning, case %#", async (files, warning) => {
  const { code, stderr } = await place(files).agent([...INSTALL, "--with-fault"]);
  expect(code).toBe(0);
  expect(stderr).toMatch(warning);
});
