import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { commandLine } from "./command-line.ts";

const scope = (v) => ({ configuration: { v }, secrets: {}, written: {} });
const output = (line) =>
  (typeof line === "string" ? execFileSync("sh", ["-c", line]) : execFileSync(line[0], line.slice(1))).toString();

test.each([
  ["printf", "%s '<'${v}'>'"],
  ["printf", "%s '<${v}>'"],
  ["printf", '%s "<$v>"'],
  ["printf", `%s "<$(printf '%s>' "\${v}")"`],
  ["true", "# it's a comment\nprintf %s \\<${v}\\>"],
  ["sh", ["-ec", 'printf %s "<${v}>"']],
  ["env", ["sh", "-c", "printf %s '<${v}>'"]],
  ["sh", `-c "printf %s '<\${v}>'"`],
  ["true", "; eval \"printf %s '<${v}>'\""],
  ["sh", ["-c", 'printf %s "$1"', "sh", "<${v}>"]],
])("any value comes through %s %j as it is", (program, args) => {
  const text = fc.string({ unit: fc.constantFrom(..."ab '\"\\$`();&|#*!{}\n") });
  fc.assert(
    fc.property(text, (value) => output(commandLine(scope(value), program, args)) === `<${value}>`),
    { seed: 1, numRuns: 25 },
  );
});

test.each(["<<END\n${v}\nEND", "`echo ${v}`", "$((${v}))", "# ${v}", "\\${v}"])(
  "in %j only a harmless value is allowed",
  (args) => {
    expect(() => commandLine(scope("a; b"), "cat", args)).toThrow("Pass it as an argument of its own");
    expect(commandLine(scope("12"), "cat", args)).toContain("12");
  },
);

test("a list drops what is null or empty, and spells the rest as Python does", () => {
  expect(commandLine(scope(null), "p", [0, false, null, "", "${v}", "-$v"])).toEqual(["p", "0", "False", "-None"]);
  expect(commandLine(scope(["$v", 1]), "p", "${v}")).toEqual(["p", "$v", "1"]);
  expect(commandLine({ configuration: {}, secrets: {}, written: {} }, "p", "$$")).toBe("'p' $$");
});
