import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "./support/cli.ts";

const sources = ["app", "runner-agent"]
  .flatMap((folder) => readdirSync(join(ROOT, folder), { recursive: true }).map((file) => join(folder, file)))
  .filter((file) => /(?<!\.test)\.tsx?$/.test(file))
  .map((file) => ({ file, text: readFileSync(join(ROOT, file), "utf8") }));

const imports = sources.flatMap(({ file, text }) =>
  [...text.matchAll(/^(?:import|export) (type )?(?:[\w\s{},*$]+ from )?"(.+)"|\bimport\("(.+?)"\)/gm)].map(
    ([, typeOnly, fixed, name = fixed]) => ({
      file,
      typeOnly,
      to: name.startsWith(".") ? join(dirname(file), name) : name,
    }),
  ),
);

const ours = (path) => /^(app|runner-agent|test|bench|scripts)\//.test(path);
const kindOf = (path) => /\/(?:engines|kinds)\/(\w+)\//.exec(path)?.[1];

const FORBIDDEN = {
  "the core imports nothing else of ours": ({ file, to }) =>
    file.startsWith("app/core/") && ours(to) && !to.startsWith("app/core/"),
  "the control plane never imports the runner": ({ file, to }) =>
    file.startsWith("app/") && to.startsWith("runner-agent/"),
  "only an entry file knows its runtime": ({ file, to }) => /^app\/(?!entry\/)/.test(file) && to.startsWith("node:"),
  "the runner imports only the core and the API's types": ({ file, to, typeOnly }) =>
    /^runner-agent\/(?!cli\/)/.test(file) && /^app\/(?!core\/)/.test(to) && !(typeOnly && to.startsWith("app/api/")),
  "the CLI adds only the Node entry, reports and MCP": ({ file, to, typeOnly }) =>
    file.startsWith("runner-agent/cli/") && /^app\/(?!core\/|entry\/node|report\/|mcp\/)/.test(to) && !typeOnly,
  "no kind imports another": ({ file, to }) => kindOf(file) && kindOf(to) && kindOf(file) !== kindOf(to),
  "source imports no test code": ({ to }) => /^(test|bench|scripts)\//.test(to),
};

test.each(Object.keys(FORBIDDEN))("%s", (rule) => {
  expect(imports.length).toBeGreaterThan(sources.length);
  expect(imports.filter(FORBIDDEN[rule]).map(({ file, to }) => `${file} -> ${to}`)).toEqual([]);
});

test("the core reads no clock and draws no chance", () => {
  const impure = /Date\.now\(|new Date\(\)|performance\.now|Math\.random|\bcrypto\.|\bsetTimeout\(|\bfetch\(/;
  expect(
    sources.filter(({ file, text }) => file.startsWith("app/core/") && impure.test(text)).map(({ file }) => file),
  ).toEqual([]);
});
