import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import * as z from "zod";
import { conform } from "./conform.ts";
import { LIMITS, parseDocument } from "./document.ts";
import { Refusal } from "./errors.ts";

function failure(action) {
  try {
    action();
  } catch (error) {
    if (error instanceof Refusal) return error.failure;
    throw error;
  }
  throw new Error("It was accepted.");
}

describe("parseDocument", () => {
  test("a byte-order mark, CRLF and comments change nothing", () => {
    const clean = "name: café\nrun: |\n  a\n  b\n";
    const saved = `\uFEFF# mine\n${clean}`.replaceAll("\n", "\r\n");
    expect(parseDocument(saved).value).toEqual(parseDocument(clean).value);
  });

  test("any JSON value reads back from JSON and from YAML", () => {
    const values = fc.dictionary(fc.stringMatching(/^[a-z]{1,6}$/), fc.jsonValue({ maxDepth: 3 }));
    fc.assert(
      fc.property(values, (generated) => {
        const value = JSON.parse(JSON.stringify(generated));
        expect(parseDocument(JSON.stringify(value, null, "\t")).value).toEqual(value);
        expect(parseDocument(stringify(value)).value).toEqual(value);
      }),
      { seed: 1 },
    );
  });

  test("JSON reads the same with a comment after it, which only the YAML reader takes", () => {
    const number = fc.constantFrom("1", "1.0", "1.50", "-0", "1e3", "1e+21", "1e-7", "9007199254740992", "0.25");
    const key = fc.constantFrom('"a"', '"b"', '"<<"', '"1"', '"y"', '"a b"', '"\\u00e9"');
    const texts = fc
      .array(fc.tuple(key, fc.oneof(number, key)), { maxLength: 3 })
      .map((pairs) => `{ ${pairs.map((pair) => pair.join(": "))} }`);
    const read = (text, options) => {
      try {
        const { value, exact, spelt } = parseDocument(text, options);
        return [value, options.version ? exact() : spelt()];
      } catch (error) {
        return error.failure;
      }
    };
    fc.assert(
      fc.property(texts, fc.constantFrom({}, { version: "1.1", uniqueKeys: false }), (text, options) => {
        expect(read(text, options)).toEqual(read(`${text} # note`, options));
      }),
      { seed: 8, numRuns: 500 },
    );
  });

  test("any text gives a value or a refusal with its place", () => {
    const pieces = fc.constantFrom(
      "a",
      ": ",
      "- ",
      "\n",
      "  ",
      "[",
      "]",
      "{",
      "}",
      "&x ",
      "*x",
      '"',
      "<<",
      "? ",
      "|",
      "!!set ",
    );
    fc.assert(
      fc.property(fc.array(pieces, { maxLength: 30 }), (parts) => {
        try {
          parseDocument(parts.join(""));
        } catch (error) {
          expect(error.failure).toMatchObject({ stage: "load", line: expect.any(Number) });
        }
      }),
      { seed: 2, numRuns: 1000 },
    );
  });

  const doubling = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`).join("\n");
  test.each([
    ["", "empty-file"],
    ["a: 1\na: 2", "duplicate-key"],
    ["a: 1\n---\nb: 2", "syntax-error"],
    ["a: .inf", "syntax-error"],
    ['"\\ud800": 1', "syntax-error"],
    [`a: "${"x".repeat(LIMITS.fileBytes)}"`, "file-too-large"],
    ["[".repeat(LIMITS.fileBytes), "too-deep"],
    ["a: &a [*a]", "too-deep"],
    [`a: &a 1\nb: [${Array(101).fill("*a")}]`, "too-many-aliases"],
    [`a0: &a0 x\n${doubling}`, "too-many-aliases"],
  ])("refusal %#", (text, type) => {
    expect(failure(() => parseDocument(text)).type).toBe(type);
  });

  test.each([
    ["env: { A: ${vars.a} }", "needs quotes"],
    ["```yaml\nname: x\n```", "Markdown fence"],
    ['// exported\n{\n  "name": "x"\n}', "Only # starts a comment"],
    ["name:\u00A0x\nrepeat: 1", "no-break space"],
  ])("%j is explained", (text, cause) => {
    expect(failure(() => parseDocument(text)).message).toContain(cause);
  });
});

test("a misspelt key is named at its place, with the near one", () => {
  const schema = z.strictObject({ load: z.strictObject({ rate: z.number(), timeout: z.string() }) });
  expect(failure(() => conform(parseDocument("load:\n  rate: 1\n  timout: 1s"), schema))).toMatchObject({
    line: 3,
    column: 3,
    message: 'load.timout: unknown key. Did you mean "timeout"?',
  });
});
