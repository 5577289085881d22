import { expect, test } from "vitest";
import { finalAnswer } from "./answer.ts";

const lines = (...events) => events.map((event) => JSON.stringify(event)).join("\n");

test.each([
  ["Claude Code", lines({ type: "user", content: "log" }, { type: "result", result: "Done." }), ""],
  ["Codex", lines({ item: { type: "agent_message", text: "Done." } }, { type: "turn.completed" }), ""],
  ["OpenCode", lines({ type: "tool_use", part: { text: "log" } }, { type: "text", part: { text: "Done." } }), ""],
  ["plain output", "tool failed [E-INTUTIC-00]\nDone.\n", "Done."],
])("leaves out the tool logs of %s", (_, stdout, lastWords) => {
  expect(finalAnswer(stdout, lastWords)).toBe("Done.");
});

test("is the end of other output", () => {
  expect(finalAnswer(`early\n${"line\n".repeat(30)}It is not ok.`, "ok")).toMatch(/^(line\n){19}It is not ok.$/);
});
