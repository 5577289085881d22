import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { COMMANDS, COMMON_OPTIONS } from "../runner-agent/cli/catalog/index.ts";
import { PAGES } from "../scripts/docs.ts";
import { project, ROOT } from "./support/cli.ts";

const pages = ["README.md", "CHANGELOG.md", ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`)]
  .filter((path) => path.endsWith(".md"))
  .map((path) => ({ path, text: readFileSync(join(ROOT, path), "utf8") }));

const blocks = (text, info) =>
  [...text.matchAll(/^```(.*)\n([\s\S]*?)^```$/gm)].flatMap(([, tag, body]) => (tag === info ? body : []));

/** Commands in shell blocks, and in code spans. */
function commandLines(text) {
  const shell = blocks(text, "sh").flatMap((block) => block.replaceAll("\\\n", " ").split("\n"));
  const spans = [...text.matchAll(/`(shakedown [^`]+)`/g)].map(([, span]) => span);
  return [...shell, ...spans].flatMap(
    (line) => /^(?:\w+=\S* +|\w+=\$\(|npx )*shakedown ([^#|>;&)]+)/.exec(line)?.[1] ?? [],
  );
}

describe.each(pages)("$path", ({ path, text }) => {
  test("its studies are valid, and its other YAML and JSON parses", async () => {
    const here = project();
    for (const study of blocks(text, "yaml")) {
      here.write("study.yaml", study);
      expect((await here.agent(["validate", "study.yaml", "--schema-only"])).json.error, study).toBeNull();
    }
    expect(() =>
      [...blocks(text, "yaml fragment"), ...blocks(text, "json")].map((block) => parse(block)),
    ).not.toThrow();
  });

  test("its commands and their options exist", () => {
    const unknown = commandLines(text).filter((line) => {
      const named = COMMANDS.filter(
        ({ name }) => `${line} `.startsWith(`${name} `) || name.startsWith(`${line.trim()} `),
      );
      const known = [...named.flatMap(({ options = [] }) => options), ...COMMON_OPTIONS]
        .map(({ flags }) => `${flags} `)
        .join("");
      const given = line.replace(/"[^"]*"|'[^']*'/g, "").match(/(?<=^| )--[\w-]+/g) ?? [];
      return (
        (named.length === 0 && !line.startsWith("--")) ||
        given.some((flag) => !`--help --version ${known}`.includes(`${flag} `))
      );
    });
    expect(unknown).toEqual([]);
  });

  test("its links lead somewhere", () => {
    const targets = [...text.matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) => target);
    expect(targets.filter((target) => !existsSync(join(ROOT, dirname(path), target)))).toEqual([]);
  });
});

test("the README links to every page", () => {
  expect(
    pages.filter(({ path }) => path !== "README.md" && !pages[0].text.includes(`(${path})`)).map(({ path }) => path),
  ).toEqual([]);
});

test.each(Object.keys(PAGES))("%s is what `npm run docs` writes", (path) => {
  expect(readFileSync(join(ROOT, path), "utf8")).toBe(PAGES[path]);
});

test("every command's help has an example of it", async () => {
  expect(
    COMMANDS.filter(({ name, example }) => !example.includes(`shakedown ${name}`)).map(({ name }) => name),
  ).toEqual([]);
  expect((await project().run(["token", "create", "--help"])).stdout).toContain("Example:");
});
