import { expect, test } from "vitest";
import { ConsentRequest, termsOf } from "./consent.ts";

const study = { plan: { kind: "azure" }, plan_hash: "1f3a", consent_phrase: "run café 1f3a" };
const strict = { consent: { acceptsExtra: (_plan, hash, phrase) => phrase === `grant ${hash}` } };
const atGate = expect.objectContaining({ exitCode: 11 });

test("a phrase gives one run for a day, however it was spaced or its accents written", () => {
  const terms = termsOf({}, study, { phrase: " run  cafe\u0301\n1f3a " });
  expect(terms).toEqual({ type: "phrase", phrase: "run café 1f3a", branch: null, runs: 1, expires_in_ms: 864e5 });
});

test.each([{}, { phrase: "" }, { phrase: "run café 1f3b" }, { phrase: "grant 1f3a" }])(
  "%o is no consent",
  (request) => {
    expect(() => termsOf({}, study, request)).toThrow(atGate);
  },
);

test("a kind with its own phrase takes further phrases, and neither an invocation nor a standing consent", () => {
  expect(termsOf(strict, study, { phrase: "grant 1f3a" })).toMatchObject({ type: "extra", phrase: "grant 1f3a" });
  expect(() => termsOf(strict, study, { invocation: true })).toThrow(atGate);
  expect(() => termsOf(strict, study, { phrase: study.consent_phrase, branch: "main" })).toThrow(atGate);
});

test("a branch is one name that git could hold", () => {
  const accepted = (branch) => ConsentRequest.safeParse({ branch }).success;
  expect(["main", "release/1.2", "été"].filter(accepted)).toHaveLength(3);
  expect(["", "-f", "a b", "a..b", "a:b", "release/*"].filter(accepted)).toEqual([]);
});
