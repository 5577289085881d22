import fc from "fast-check";
import { expect, it } from "vitest";
import { forgeAnswer, readQuestion } from "./dns.ts";

const QUERY = Buffer.from("abcd01000001000000000000024442047465737400" + "00010001", "hex");

it("answers a truncated case with the query's id and question, and the TC bit", () => {
  const question = readQuestion(QUERY);
  expect(question).toEqual({ name: "db.test", type: 1, end: QUERY.length });
  const answer = forgeAnswer(QUERY, question, "truncated", Math.random);
  expect(answer.toString("hex")).toBe(`abcd83800001000000000000${QUERY.toString("hex", 12)}`);
  expect(readQuestion(answer)).toBeNull();
});

it("reads any damaged query without throwing, and can answer whatever it reads", () => {
  const edits = fc.array(fc.tuple(fc.nat(QUERY.length - 1), fc.nat(255)), { maxLength: 4 });
  const property = fc.property(edits, fc.nat(QUERY.length + 8), (changes, length) => {
    const query = Buffer.from(QUERY.subarray(0, length));
    for (const [at, byte] of changes) query[at] = byte;
    const question = readQuestion(query);
    if (question) expect(forgeAnswer(query, question, "nx-domain", Math.random)).toHaveLength(question.end);
  });
  fc.assert(property, { seed: 3, numRuns: 3000 });
});
