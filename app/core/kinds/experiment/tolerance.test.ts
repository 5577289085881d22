import fc from "fast-check";
import { expect, test } from "vitest";
import { compilePath } from "./jsonpath/compile.ts";
import { compilePattern } from "./pattern.ts";
import { substitute } from "./substitute.ts";
import { within } from "./tolerance.ts";

const variables = {
  configuration: { n: 200, list: [1, "a", null], again: "${n}" },
  secrets: { group: { n: 1, word: "up" } },
};
const range = (target) => ({ type: "range", range: [0, 10], target });
const path = (text, more = {}) => ({ type: "jsonpath", path: text, ...more });

test.each([
  [true, 1, true],
  [true, { status: 1 }, false],
  [200, { status: 200 }, true],
  [200, "200", false],
  ["${word}", "up", true],
  ["${n}", { status: 200 }, true],
  [[200, 299], { status: 204 }, false],
  [[200, 299], 204, true],
  [[1, 4, 9], 5, false],
  [range("stdout"), { stdout: " 7\n" }, true],
  [range(), "", false],
  [range(), "0x1", false],
  [path("$.a"), '{"a": null}', true],
  [path("$.b", { count: 0 }), { a: 1 }, true],
  [path("$[*]", { expect: 1 }), [1, 1], false],
  [path("$[*]", { expect: [1, true], count: 9 }), [1, 1], true],
  [path("$.a", { expect: null }), { a: 1 }, false],
])("%j on %j is %s", (tolerance, output, met) => expect(within(tolerance, output, variables)).toBe(met));

test.each([
  [{ type: "regex", pattern: "x" }, { stdout: "x" }, 'Set "target" to one of: stdout'],
  [range(), null, "the output is null"],
  [[1, 2], "1", "the output is text"],
  [range("body"), 5, '"target" needs a map'],
])("%j cannot judge %j", (tolerance, output, message) =>
  expect(() => within(tolerance, output, variables)).toThrow(message),
);

test.each([
  ["^up$", "up\n", true],
  ["up\\Z", "up\n", false],
  ["(?i)UP", "up", true],
  ["(?i:U)P", "up", false],
  ["(?P<x>a)(?P=x)", "aa", true],
  ["^\\w+\\b", "é", true],
  ["a.b", "a\rb", true],
  ["(?x) a \\  b # comment", "a b", true],
  ["^a{,2}$", "aa", true],
  ["a*+a", "aaa", false],
  ['[]\\W]{"x', ']{"x', true],
])("the pattern %s on %j is %s", (pattern, text, found) => expect(compilePattern(pattern).test(text)).toBe(found));

test.each(["(", "a)", "[a", "*a", "{2}", "\\q", "(?<x>a)", "[z-a]"])("the pattern %s is refused", (pattern) => {
  expect(() => compilePattern(pattern)).toThrow();
});

test("an escaped text matches itself", () => {
  const matches = (text) => compilePattern(`\\A${text.replace(/[^\w]/gu, "\\$&")}\\Z`).test(text);
  fc.assert(fc.property(fc.string({ unit: "grapheme" }), matches), { seed: 1 });
});

const DOCUMENT = {
  a: [
    { x: 1, y: "up" },
    { x: 2, y: "down", z: [3] },
  ],
  key: "a",
};

test.each([
  ["$.a[*][?(@.x = 1)].y", ["up"]],
  ["$.a[?(@.x = 1)]", []],
  ['$.a[*][?(@.x = 1 or @.x = 2 and @.y != "up")].x', [2]],
  ["$.a[*][?(not @.z)].x", [1]],
  ["$..x", [1, 2]],
  ['$["key","absent"]', ["a"]],
  ["$[$.key][-1:].y.substring(1, 3)", ["ow"]],
  ["$.a.length()", [2]],
  ['$.a[*][?(@.y contains "ow")].keys()', [["x", "y", "z"]]],
  ["$.constructor", []],
])("%s selects %j", (text, matches) => expect(compilePath(text)(DOCUMENT)).toEqual(matches));

test.each([
  ["a.b", "`$`"],
  ["$[?(@.x == 1)]", 'Write "="'],
  ["$['a']", "double quotes"],
])("the path %s is refused", (text, message) => expect(() => compilePath(text)).toThrow(message));

test.each([
  ["${list}", [1, "a", null]],
  ["$list", "[1, 'a', None]"],
  ["$$n ${unknown} ${a-b} $word", "$n ${unknown} ${a-b} up"],
  ["x${again}", "x${n}"],
  [{ $n: ["${n}"] }, { $n: [200] }],
  ["${constructor}", "${constructor}"],
])("%j is filled in as %j", (data, filled) => expect(substitute(data, variables)).toEqual(filled));
