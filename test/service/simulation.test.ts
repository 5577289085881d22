import { expect, test } from "vitest";
import { compareRuns } from "../../app/core/compare.ts";
import { service } from "../../app/core/kinds/service/kind.ts";
import { sequentialRate } from "../../app/core/kinds/service/sequential.ts";
import { seeded } from "../../app/core/random.ts";
import { brackets, DELAY_SEARCH, failsAt, fullStudy, givesUpAfter, planOf, plantLimit, simulate } from "./simulate.ts";

const times = (count, each) => Array.from({ length: count }, each);
const searching = (changes = {}) => planOf(fullStudy({ search: DELAY_SEARCH, ...changes }));
const searchOf = (model, changes) => simulate(searching(changes), model).report;

test("the range holds a planted limit, within the precision, in at least 95 of 100 searches", () => {
  const random = seeded(1, "limits");
  const found = times(100, () => plantLimit(random)).filter((limit) =>
    brackets(searchOf(givesUpAfter(limit, random)), limit),
  );
  expect(found.length).toBeGreaterThanOrEqual(95);
});

test("looking after every request does not raise the sequential test's error past its bounds", () => {
  const random = seeded(1, "looks");
  const answers = times(1000, () => {
    for (let [trials, good] = [1, 0]; trials <= 1500; trials++) {
      good += Number(random() < 0.99);
      const status = sequentialRate({ target: 0.99, trials, good, possiblyGood: good });
      if (status !== "undecided") return status;
    }
    return "undecided";
  });
  expect(answers.filter((status) => status === "held").length).toBeLessThanOrEqual(50);
  expect(answers.filter((status) => status === "broken").length).toBeLessThanOrEqual(2);
});

test("a service just under its threshold passes in at most 5 of 100 runs", () => {
  const [random, plan] = [seeded(1, "misses"), planOf(fullStudy())];
  expect(
    times(300, () => simulate(plan, failsAt(0.0101, random))).filter(({ report }) => report.outcome === "passed")
      .length,
  ).toBeLessThanOrEqual(15);
});

test("unchanged code raises no alarm, and a real change does", async () => {
  const [random, plan] = [seeded(1, "same"), planOf(fullStudy())];
  const runs = times(150, () => simulate(plan, failsAt(0.002, random)));
  expect(runs.filter(({ report }) => report.outcome === "deviated")).toEqual([]);
  const comparisons = await Promise.all(runs.slice(1).map((run, index) => compareRuns(runs[index], run)));
  expect(comparisons.filter(({ exit_code }) => exit_code !== 0)).toEqual([]);
  expect((await compareRuns(runs[0], simulate(plan, failsAt(0.1, random)))).verdict).toMatch(/^Worse: B serves \d+/);
});

test("a comparison of searches says what each survives", async () => {
  const [main, branch, again] = [460, 210, 455].map((limit) =>
    simulate(searching(), ({ value }) => (value > limit ? null : 2)),
  );
  const { verdict } = await compareRuns({ ...main, label: "main" }, branch);
  expect(verdict).toMatch(/^Worse: B survives (19|20)\d ms of store delay; main survives 4\d\d ms/);
  expect((await compareRuns(main, again)).exit_code).toBe(0);
});

test("an end that is not found is null", () => {
  expect(searchOf(() => 2)).toMatchObject({ outcome: "passed", breaking_point: { holds_at: 2000, breaks_at: null } });
  expect(searchOf(({ faulted }) => (faulted ? null : 2))).toMatchObject({
    outcome: "deviated",
    breaking_point: { holds_at: null, breaks_at: 10 },
  });
});

test("a service that breaks only in the middle is called not monotonic", () => {
  const report = searchOf(({ value }) => (value > 30 && value < 80 ? null : 2));
  expect(brackets(report, 30)).toBe(true);
  expect(report).toMatchObject({ breaking_point: { monotonic: false }, warnings: [{ code: "not-monotonic" }] });
  expect(report.verdict).toContain("though it holds again at");
});

test("a service that fails only after some seconds is not let off by short trials", () => {
  const report = searchOf(({ value, elapsed }) => (value > 900 || (value > 100 && elapsed > 3000) ? null : 2));
  expect(brackets(report, 100)).toBe(true);
});

test("a value that broke once and then held is named", () => {
  let hiccups = 20;
  const report = searchOf(({ value }) => (value > 700 || (value > 100 && hiccups-- > 0) ? null : 2));
  expect(report.warnings).toEqual([{ code: "inconsistent-trials", message: expect.stringContaining("at 141 ms") }]);
});

test("one hiccup is not taken for the edge", () => {
  let hiccups = 20;
  expect(
    brackets(
      searchOf(({ value }) => (value > 700 || (value > 100 && hiccups-- > 0) ? null : 2)),
      700,
    ),
  ).toBe(true);
});

test("for a bandwidth, less is harsher, whichever way the range is written", () => {
  const changes = {
    faults: { proxy: "store", type: "bandwidth", min_hits: 1 },
    search: { parameter: "rate", from: "1KB/s", to: "1MB/s" },
  };
  const { breaking_point, verdict } = searchOf(({ faulted, value }) => (faulted && value < 50_000 ? null : 2), changes);
  expect(breaking_point.holds_at).toBeGreaterThanOrEqual(50_000);
  expect(breaking_point.breaks_at).toBeLessThan(50_000);
  expect(verdict).toMatch(/survives 5\d(\.\d)? KB\/s of store bandwidth/);
});

test("a gradual edge gives a wider range, and says that the precision was not reached", () => {
  const random = seeded(1, "gradual");
  const changes = {
    faults: { proxy: "store", type: "reset", min_hits: 1 },
    search: { parameter: "probability", from: "0.1%", to: "50%" },
  };
  const { outcome, breaking_point, verdict } = searchOf(({ value }) => (random() < (value ?? 0) ? null : 2), changes);
  expect([outcome, breaking_point.holds_at < 0.01, breaking_point.breaks_at > 0.01]).toEqual(["undecided", true, true]);
  expect(verdict).toContain("for a range within 10%");
});

test("a trial in which the generator fell behind is tried again, but not without end", () => {
  const plan = searching({ search: { ...DELAY_SEARCH, must_hold: "50ms" } });
  const reportOf = (starved) => simulate(plan, ({ value }) => (value > 600 ? null : 2), starved).report;
  const firstTrials = ({ search }) => search.trials.slice(0, 5).map(({ value, status }) => `${value} ${status}`);
  const [once, always] = [reportOf((trial) => trial === 1), reportOf(() => true)];
  expect([once.outcome, ...firstTrials(once).slice(0, 2)]).toEqual(["passed", "50 undecided", "50 held"]);
  expect([always.outcome, ...firstTrials(always)]).toEqual([
    "undecided",
    ...times(4, () => "50 undecided"),
    "10 undecided",
  ]);
});

test("with must_hold, a blurred edge far above it does not cost the pass", () => {
  const outcomeOf = (search) => {
    const random = seeded(1, "blurred");
    return searchOf(({ value }) => (value > 600 || (value > 200 && random() < 0.01) ? null : 2), { search }).outcome;
  };
  expect([DELAY_SEARCH, { ...DELAY_SEARCH, must_hold: "50ms" }].map(outcomeOf)).toEqual(["undecided", "passed"]);
});

test.each([{}, { search: DELAY_SEARCH }])("no prefix of a run passes, or cannot be shown (%j)", (changes) => {
  const { plan, events } = simulate(planOf(fullStudy(changes)), ({ value }) => (value > 200 ? null : 2));
  const last = events.findLastIndex(({ type }) => type === "trial.finished");
  expect(service.judge(plan.spec, events).outcome).toBe("passed");
  for (let length = 0; length <= last; length += length < 60 ? 1 : 7) {
    const { outcome, sections } = service.judge(plan.spec, events.slice(0, length));
    expect(outcome).not.toBe("passed");
    expect(JSON.stringify([service.present(sections), service.measure(plan.spec, sections)])).not.toMatch(
      /NaN|undefined|Infinity/,
    );
  }
});

test("a window in which the generator fell behind is undecided, never broken", () => {
  const { plan, events } = simulate(planOf(fullStudy()), ({ faulted }) => (faulted ? null : 2));
  for (const { data } of events) if (data.window === "inject") data.dropped = 50;
  expect(service.judge(plan.spec, events)).toMatchObject({
    outcome: "undecided",
    warnings: [{ code: "load-fell-behind" }],
  });
});

test("the charts of a long run stay small, and keep a short outage", () => {
  const load = { url: "http://${services.shop.address}/", rate: 2 };
  const plan = planOf(fullStudy({ load, windows: { baseline: "1h", inject: "2h", recovery: "1h" } }));
  const { report } = simulate(plan, ({ faulted, elapsed }) => (faulted && elapsed >= 4e5 && elapsed < 41e4 ? null : 2));
  const [{ series, shaded }] = service.present(report).filter(({ type }) => type === "chart");
  expect(report.timeline.length).toBeLessThanOrEqual(905);
  expect(series[0].points.some(([, rate]) => rate < 70)).toBe(true);
  expect(shaded).toMatchObject([{ from: 3600, to: 10_800 }]);
});
