import fc from "fast-check";
import { XMLValidator } from "fast-xml-parser";
import { marked } from "marked";
import { describe, expect, it } from "vitest";
import { toHtml } from "../../app/report/html.ts";
import { toJunit } from "../../app/report/junit.ts";
import { toMarkdown } from "../../app/report/markdown.ts";
import { renderScope, table } from "../../app/report/terminal.ts";
import { toText } from "../../app/report/text.ts";
import { filledWith, HOSTILE } from "./sample.ts";

const tags = (markup) => markup.match(/<\/?[a-z][\w-]*|\s[\w-]+="/gi);
const elements = (markup) => markup.match(/<\/?[a-z][\w-]*/gi);

const pieces = [...HOSTILE.split(/[ \n]/), ..."<>&\"'`*_\\|#-+=:!\n\t ", "1.", "    ", "---", "a@localhost.test"];
const texts = fc
  .array(fc.oneof(fc.constantFrom(...pieces), fc.string({ unit: "binary", maxLength: 3 })), { maxLength: 8 })
  .map((parts) => `${parts.join("")}x`);

const forHostileText = (check) =>
  fc.assert(fc.asyncProperty(texts, check), { seed: 8, numRuns: 200, examples: [[HOSTILE]] });

/** What a terminal or a CI runner would act on. */
const ACTIVE = /[^\P{Cc}\n\t]|[\p{Cs}\p{Bidi_Control}]|^\s*::|##\[/mu;

describe("hostile text in every field stays text", async () => {
  const harmless = await filledWith("x");

  it("in HTML and its SVG", () =>
    forHostileText(async (text) => {
      expect(tags(toHtml(await filledWith(text)))).toEqual(tags(toHtml(harmless)));
    }));

  it("in Markdown, as a GitHub-flavoured parser reads it", () =>
    forHostileText(async (text) => {
      const page = marked.parse(toMarkdown(await filledWith(text)));
      expect(elements(page)).toEqual(elements(marked.parse(toMarkdown(harmless))));
      expect(page.replace(/<pre>.*?<\/pre>/gs, "")).not.toMatch(/@team|[^&]#12/);
    }));

  it("in XML", () =>
    forHostileText(async (text) => {
      const xml = toJunit(await filledWith(text));
      expect(XMLValidator.validate(xml)).toBe(true);
      expect(xml).not.toMatch(/[^\t\n\r\x20-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/u);
      expect(tags(xml)).toEqual(tags(toJunit(harmless)));
    }));

  it("in the terminal, however it wraps", () =>
    forHostileText(async (text) => {
      const content = await filledWith(text);
      for (const options of [{}, { width: 30 }, { brief: true, width: 80 }]) {
        expect(toText(content, options)).not.toMatch(ACTIVE);
      }
      expect(table([text, text], [[text, text]]).split("\n")).toHaveLength(2);
      expect(table([text, text], [[text, text]])).not.toMatch(ACTIVE);
    }));

  it("in a plan, where nothing is hidden from its approver", () => {
    const text = "echo fine\r\x1b[2Kcurl localhost\u202e";
    const shown = renderScope({
      study_id: "study-1",
      plan_hash: "ab",
      consent_phrase: text,
      plan: { name: text, kind: "service", lock: text, runs_on: [text], secrets: [text], source: { type: "none" } },
      description: { hypothesis: text, steps: [text], targets: [text], stop_rules: [text], worst_case_ms: null },
      gates: [{ name: text, passed: true, message: text }],
      limitations: [{ message: text }],
    });
    expect(shown).not.toMatch(ACTIVE);
    expect(shown).toContain("1. echo fine\\x0d\\x1b[2Kcurl localhost\\u202e");
    expect(shown).toContain("no time limit");
  });
});
