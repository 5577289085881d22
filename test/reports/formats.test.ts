import fc from "fast-check";
import { XMLParser } from "fast-xml-parser";
import { describe, expect, it } from "vitest";
import { gateRefusal } from "../../app/core/errors.ts";
import { EXIT_CODES, OUTCOMES } from "../../app/core/outcome.ts";
import { refusalReport } from "../../app/core/report.ts";
import { chartSvg } from "../../app/report/chart.ts";
import { toHtml } from "../../app/report/html.ts";
import { toJunit } from "../../app/report/junit.ts";
import { toMarkdown } from "../../app/report/markdown.ts";
import { FORMATS, render } from "../../app/report/render.ts";
import { extent, sparklines, thin } from "../../app/report/series.ts";
import { table } from "../../app/report/terminal.ts";
import { toText } from "../../app/report/text.ts";
import { HOSTILE, sample } from "./sample.ts";

const check = (name, status) => ({ name, status, detail: `${name} is ${status}` });
const checks = (...items) => ({ type: "checks", title: "Steady state", items });
const chartOf = (points, more = {}) => ({
  x: { label: "s" },
  y: { label: "%" },
  series: [{ name: "rate", points }],
  ...more,
});
const RESIDUE = { status: "residue", items: [{ description: "drop the rule", status: "failed", message: "exit 3" }] };

describe("JUnit", () => {
  const parser = new XMLParser({
    ignoreAttributes: false,
    attributeNamePrefix: "",
    isArray: (tag) => tag === "testcase",
  });
  const suiteOf = async (...args) => parser.parse(toJunit(await sample(...args))).testsuites.testsuite;
  const results = (suite) => suite.testcase.map((each) => (each.failure ? "failure" : each.error ? "error" : "pass"));

  it.each(OUTCOMES)("shows %s as a pass, a failure or an error, and never as skipped", async (outcome) => {
    const conclusive = outcome === "passed" || outcome === "deviated";
    const log = { type: "log", title: "Output", text: HOSTILE };
    const suite = await suiteOf({ outcome, conclusive, exit_code: EXIT_CODES[outcome] }, [log]);
    const expected = { passed: "pass", deviated: "failure" }[outcome] ?? "error";
    expect(results(suite)).toEqual([expected, "pass"]);
    expect([suite.failures, suite.errors]).toEqual([`${+(expected === "failure")}`, `${+(expected === "error")}`]);
    expect(JSON.stringify(suite)).not.toContain("skipped");
  });

  it.each([
    ["a pass without proof", { conclusive: false }, ["error", "pass"]],
    ["a dry run", { outcome: "not-exercised", conclusive: false, dry_run: true, run_id: null }, ["error"]],
    ["residue", { exit_code: 1, cleanup: RESIDUE }, ["pass", "failure"]],
    ["an unconfirmed clean-up", { exit_code: 1, cleanup: { status: "unknown", items: [] } }, ["pass", "error"]],
  ])("does not show %s as green", async (_, fields, expected) => {
    expect(results(await suiteOf(fields))).toEqual(expected);
    expect((await sample(fields)).standing.tone).not.toBe("held");
  });

  it("keeps two checks of one name apart", async () => {
    const suite = await suiteOf({ outcome: "deviated" }, [checks(check("p95", "broken"), check("p95", "held"))]);
    expect(suite.testcase.slice(1, 3).map(({ name }) => name)).toEqual(["p95", "p95 (2)"]);
    expect(results(suite)).toEqual(["failure", "failure", "pass", "pass"]);
  });

  it("agrees with the exit code when a study passes despite a missed check", async () => {
    const suite = await suiteOf({}, [checks(check("retries", "broken"), check("finishes", "held"))]);
    expect(results(suite)).toEqual(["pass", "pass", "pass"]);
    expect(suite["system-out"]).toContain("retries is broken");
  });
});

describe("the short summary", () => {
  it("leaves out detail, but not what broke or was left behind", async () => {
    const many = Array.from({ length: 30 }, (_, index) => check(`check ${index}`, index === 29 ? "broken" : "held"));
    const blocks = [checks(...many), { type: "log", title: "Output", text: "noise", detail: true }];
    const text = toText(await sample({ cleanup: RESIDUE, exit_code: 1 }, blocks), { brief: true });
    expect(text).toMatch(/^✗ PASSED, NOT CLEANED UP {2}checkout\n/);
    expect(text).toMatch(/✗ check 29.*\n {2}and 18 more/);
    expect(text).toContain("drop the rule  exit 3");
    expect(text).toContain("shakedown report run-1");
    expect(text).not.toMatch(/noise|Nothing was left/);
  });

  it("wraps to the terminal, and is coloured only when asked", async () => {
    const content = await sample({ verdict: "word ".repeat(50) }, [checks(check("long ".repeat(20), "held"))]);
    const text = toText(content, { brief: true, width: 60 });
    expect(text.split("\n").filter((line) => line.length > 60)).toEqual([]);
    expect(text).not.toContain("\x1b");
    expect(toText(content, { color: true })).toContain("\x1b[1;32m✓ PASSED");
  });

  it("lines up wide characters", () => {
    expect(table(["Name", "N"], [["支払い", "1"]])).toBe("Name    N\n支払い  1");
  });
});

describe("charts", () => {
  it("keep the extremes, the ends and a gap of any series", () => {
    const values = fc.array(fc.option(fc.integer()), { minLength: 1, maxLength: 400, size: "max" });
    const property = fc.property(values, (ys) => {
      const thinned = thin([...ys.entries()], 20);
      expect(thinned.length).toBeLessThanOrEqual(62);
      expect(extent(thinned.map(([, y]) => y))).toEqual(extent(ys));
      expect([thinned[0][0], thinned.at(-1)[0]]).toEqual([0, ys.length - 1]);
      expect(thinned.some(([, y]) => y === null)).toBe(ys.includes(null));
    });
    fc.assert(property, { seed: 8 });
  });

  it("show one bad second in an hour, at about the size of six minutes", () => {
    const run = (seconds) => chartOf(Array.from({ length: seconds }, (_, at) => [at, at === 301 ? 0 : 99 + (at % 2)]));
    const [hour, short] = [String(chartSvg("", run(3600))), String(chartSvg("", run(360)))];
    expect(hour).toContain("L8.36 100L");
    expect(hour.length).toBeLessThan(short.length * 1.5);
    expect(sparklines(run(3600))[0][1]).toMatch(/^█+▁█+$/);
  });

  it.each([
    ["one point", [[5, 5]], {}],
    [
      "a flat zero",
      [
        [0, 0],
        [1, 0],
      ],
      {},
    ],
    [
      "zero on a log axis",
      [
        [0, 1],
        [10, 2],
        [1000, 3],
      ],
      { x: { label: "ms", log: true } },
    ],
    [
      "values that are not numbers",
      [
        [0, Number.NaN],
        [1, Infinity],
        [2, 1],
      ],
      {},
    ],
  ])("draw %s", (_, points, more) => {
    const chart = chartOf(points, more);
    expect(`${chartSvg("", chart)}${sparklines(chart)}`).not.toMatch(/NaN|Infinity|undefined/);
    expect(String(chartSvg("", chart))).toContain("<circle");
    expect(sparklines(chart)[0][1].trim()).not.toBe("");
  });

  it("draw missing evidence as a gap, never as zero", () => {
    const points = [
      [0, 1],
      [1, 1],
      [2, null],
      [3, 1],
      [4, 1],
    ];
    expect(String(chartSvg("", chartOf(points)))).toContain('d="M0 0L25 0M75 0L100 0"');
  });
});

it("Markdown fits a pull request comment whatever was logged, and keeps the end of each log", async () => {
  const logs = [1, 2, 3].map((n) => ({ type: "log", title: "Output", text: `${"noise\n".repeat(50_000)}cause ${n}` }));
  const markdown = toMarkdown(await sample({}, logs));
  expect(markdown.length).toBeLessThan(65_536);
  expect(markdown).toMatch(/cause 1.*cause 2.*cause 3/s);
});

it("HTML says who approved which hash, and names nothing to fetch or run", async () => {
  const page = toHtml(await sample({}, [], [{ person: "approver", plan_hash: "cd".repeat(32), created_at: 0 }]));
  expect(page).toContain("approver, for plan cdcdcdcdcdcd, on 1970-01-01 00:00:00 UTC");
  expect(page).not.toMatch(/<script|<link|src=|href=|url\(|@import/);
});

it.each(FORMATS)("%s shows a refusal with what to do next", async (format) => {
  const report = refusalReport(gateRefusal("notReady", "It is not ready.\nAdd a steady state.", { kind: "service" }));
  expect(await render(report, format)).toMatch(/It is not ready\..*Add a steady state\..*\n$/s);
});
