import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { pick, prometheusValue, toNumber } from "./signals.ts";
import { Values } from "./values.ts";

const PLACES = [
  "printf '[%s]' ${vars.x}",
  'printf "[%s]" "${vars.x}"',
  "printf '[%s]' '${vars.x}'",
  "# it's a comment\nprintf '[%s]' ${vars.x}",
  `: \\' "it's"; printf '[%s]' \${vars.x}`,
  `printf %s "$(printf '[%s]' \${vars.x})"`,
  `printf %s "$(printf '[%s]' '\${vars.x}')"`,
  "cat <<END\n[${vars.x}]\nEND",
  ": <<END\nit's\nEND\nprintf '[%s]' ${vars.x}",
];

test("a value is one word wherever it stands in a command, and is never run", () => {
  const hostile = fc.array(
    fc.constantFrom("'", '"', "$(echo ran)", "`echo ran`", " ", "\n", "*", ";", "\\", "$HOME", "é", "7"),
  );
  const property = fc.property(hostile, (pieces) => {
    const x = pieces.join("");
    const values = new Values({ vars: { x } }, {});
    for (const place of PLACES) {
      const { run, env } = values.command(place);
      expect(
        execFileSync("/bin/sh", ["-c", run], { env: { ...process.env, ...env }, encoding: "utf8" }).trimEnd(),
        place,
      ).toBe(`[${x}]`);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});

test("a quoted here-document gets the value too, and keeps the rest as written", () => {
  const { run, env } = new Values({ vars: { x: "$(a) b" } }, {}).command("cat <<'END'\n$HOME `b` \\n ${vars.x}\nEND");
  expect(execFileSync("/bin/sh", ["-c", run], { env: { ...process.env, ...env }, encoding: "utf8" })).toBe(
    "$HOME `b` \\n $(a) b\n",
  );
});

test.each(["", " ", "NaN", "+Inf", "12 items", "1,5", "0x10", null, undefined, [], {}])("%j is no number", (value) => {
  expect(() => toNumber(value)).toThrow("expected a number");
});

test("numbers are read from text, JSON paths and Prometheus", () => {
  expect([" 7\r", "99.5%", "-1e-3", true, 0].map(toNumber)).toEqual([7, 99.5, -0.001, 1, 0]);
  for (const path of ["a.1.b", "$.a[1].b", "/a/1/b", "$['a'][1]['b']"])
    expect(pick({ a: [0, { b: 3 }] }, path)).toBe(3);
  expect(() => pick({}, "constructor")).toThrow("nothing at constructor");
  expect(prometheusValue({ data: { resultType: "scalar", result: [1, "2"] } })).toBe(2);
  expect(() => prometheusValue({ data: { resultType: "vector", result: [{}, {}] } })).toThrow("2 series");
});
