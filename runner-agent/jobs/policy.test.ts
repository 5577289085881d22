import { expect, test, vi } from "vitest";
import { checkPlan, checkTarget, environment, isTargetRule } from "./policy.ts";

const policy = (overrides) => ({ kinds: ["service"], env: [], repositories: [], targets: [], ...overrides });

function allows(check) {
  try {
    check();
    return true;
  } catch (error) {
    expect(error.failure.stage).toBe("policy");
    return false;
  }
}

test.each([
  [[], "127.0.0.9", 80, true],
  [[], "[::1]", 80, true],
  [[], "LOCALHOST", 80, true],
  [[], "127.0.0.1.example.com", 80, false],
  [[], "192.0.2.1", 80, false],
  [["192.0.2.0/24"], "192.0.2.1", 80, true],
  [["db.example.com:5432"], "db.example.com", 5432, true],
  [["db.example.com:5432"], "db.example.com", 22, false],
  [["*.example.com"], "a.example.com", 1, true],
  [["*.example.com"], "anexample.com", 1, false],
  [["[2001:db8::1]:80"], "2001:db8:0::1", 80, true],
])("targets %j and %s:%d", (targets, host, port, expected) => {
  expect(allows(() => checkTarget(policy({ targets }), host, port))).toBe(expected);
});

test.each([
  ["https://git.example.com/team/shop.git", true],
  ["https://git.example.com/other/shop.git", false],
  ["https://git.example.com/team/../other/shop", false],
  ["https://git.example.com/team/%2e%2e/other/shop", false],
])("the repository %s", (repository, expected) => {
  const rules = policy({ repositories: ["https://git.example.com/team/*"] });
  expect(allows(() => checkPlan(rules, { kind: "service", source: { type: "git", repository } }))).toBe(expected);
});

test("a target rule that could never match, or would match everything by a slip, is known as malformed", () => {
  const good = ["db", "db:5432", "*.example.com", "10.0.0.0/8", "10.0.0.0/8:80", "fd00::/8", "[::1]:80", "0.0.0.0/0"];
  const bad = ["http://db:5432", "db/path", "db:port", "10.0.0.0/33", "10.0.0.0/", "10.0.0/8"];
  expect([...good, ...bad].filter(isTargetRule)).toEqual(good);
});

test("a runner refuses other kinds and local sources", () => {
  expect(allows(() => checkPlan(policy(), { kind: "azure", source: { type: "none" } }))).toBe(false);
  expect(allows(() => checkPlan(policy(), { kind: "service", source: { type: "local" } }))).toBe(false);
});

test("a plan sees the names that are allowed, and never the runner's own", () => {
  for (const name of ["APP_URL", "OTHER", "SHAKEDOWN_TOKEN"]) vi.stubEnv(name, "value");
  const seen = (rules) => ["PATH", "APP_URL", "OTHER", "SHAKEDOWN_TOKEN"].filter((name) => name in environment(rules));
  expect(seen(policy({ env: ["APP_*", "SHAKEDOWN_TOKEN"] }))).toEqual(["PATH", "APP_URL"]);
  expect(seen(null)).toEqual(["PATH", "APP_URL", "OTHER"]);
  vi.unstubAllEnvs();
});
