import { expect, test } from "vitest";
import { has } from "../support/programs.ts";
import { lab } from "./parts.ts";

const HEAD = "title: 2024\ndescription: D\n";
const echo = (args) => `  - { type: action, name: 1, provider: { type: process, path: echo, arguments: ${args} } }\n`;

async function run(text, args = [], files = {}) {
  const study = lab({}, { "e.yaml": HEAD + text, ...files }, { RATIO: "2", ID: "12345678901234567891" });
  const { json } = await study.agent(["run", "e.yaml", ...args], { HOME: study.dir });
  expect(json).toMatchObject({ outcome: "passed", exit_code: 0 });
  expect(study.read("journal.json")).not.toContain("$number");
  return { study, outputs: study.journal().run.map(({ output }) => output?.stdout?.trim() ?? output) };
}

test("a whole float and a long id keep their spelling, wherever they come from", async () => {
  const { outputs } = await run(
    `configuration:
  version: 1.0
  list: [2.0, 3]
  flag: 0
  filed: 0
  ratio: { type: env, key: RATIO, env_var_type: float }
  id: { type: env, key: ID, env_var_type: int }
method:
${echo('["${version}", "v${version}", 4.0, "${list}!", "${flag}", "${filed}", "${ratio}", "${id}"]')}${echo('"${version}"')}`,
    ["--var", "flag:float=5", "--var-file", "vars.json"],
    { "vars.json": '{"configuration": {"filed": 6.0}}' },
  );
  expect(outputs).toEqual(["1.0 v1.0 4.0 [2.0, 3]! 5.0 6.0 2.0 12345678901234567891", "1.0"]);
});

test("the format's own numbers may be written as floats", async () => {
  await run(`configuration: { none: 0.0 }
steady-state-hypothesis:
  title: H
  probes:
    - { type: probe, name: a, tolerance: "\${none}", provider: { type: process, path: "true", timeout: 60.0 } }
    - type: probe
      name: b
      tolerance: { type: range, target: stdout, range: [1.0, 3.0] }
      provider: { type: process, path: echo, arguments: [2.0] }
method:
  - type: action
    name: wait
    pauses: { before: 0.0, after: "\${none}" }
    provider: { type: python, module: chaosaddons.utils.idle, func: idle_for, arguments: { duration: "\${none}" } }
`);
});

test.runIf(has("python3"))("Python gets floats and long whole numbers as such", async () => {
  const { outputs } = await run(
    `configuration:
  version: 1.0
  learnt: { type: probe, provider: { type: python, module: mine, func: two } }
controls: [{ name: mine, provider: { type: python, module: mine } }]
method:
  - type: action
    name: show
    provider: { type: python, module: mine, func: show, arguments: { v: ["\${version}", "\${learnt}", 12345678901234567891] } }
`,
    [],
    {
      "mine.py": `def two(): return 2.0
def show(v): return repr(v)
def before_method_control(context, configuration): configuration["added"] = 1
`,
    },
  );
  expect(outputs).toEqual(["[1.0, 2.0, 12345678901234567891]"]);
});

test("a secret that looks like a number is read back as written, and a default is never stored", async () => {
  const { study } = await run(`configuration:
  vault_token: { type: env, key: NO_SUCH_TOKEN, default: hidden-token }
secrets:
  shop: { id: 1234567890123456789, sha: 12e4567, pin: 0891, ratio: { type: env, key: RATIO, default: hidden-ratio } }
method:
${echo('"${id} ${sha} ${pin} ${vault_token} > seen"')}`);
  expect(study.read("seen")).toBe("1234567890123456789 12e4567 0891 hidden-token\n");
  expect(study.stored() + study.read("journal.json")).not.toContain("hidden-");
});
