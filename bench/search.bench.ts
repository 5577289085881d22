// Does a search find a limit that was planted at random, and how long does it take beside the plain ways?
import { randomInt } from "node:crypto";
import { seeded } from "../app/core/random.ts";
import { inLanes, measuredRun } from "../test/service/measured-run.ts";
import {
  brackets,
  DELAY_SEARCH,
  fullStudy,
  givesUpAfter,
  planOf,
  plantLimit,
  simulate,
} from "../test/service/simulate.ts";
import { median, row, SMOKE } from "./harness.ts";

const seed = Number(process.env.BENCH_SEED ?? randomInt(1e9));
const random = seeded(seed, "limits");
console.error(`BENCH_SEED=${seed}`);

const [FROM, TO, STEP] = [10, 2000, 1.1];
/** A real call costs a little beside its delay, and timers tick by the millisecond. */
const OVERHEAD_MS = 2;
const load = { url: "http://${services.shop.address}/buy", rate: 300, timeout: "3s" };
// The shop sheds load while its store is steadily slower than the limit. A bare timeout would also fire on every stall of
// this machine, which would move the true limit away from the planted one.
const studyOf = (limit, changes) => fullStudy({ env: { SHEDS_ABOVE: limit, TIMEOUT: limit + 100 }, load, ...changes });
const delayOf = (ms) => ({ faults: { proxy: "store", type: "latency", delay: `${ms.toFixed(2)}ms` } });

/** Both ends, then halves, each as a run of its own. */
async function bisect(limit) {
  const runs = [];
  const holds = async (ms) => {
    runs.push(await measuredRun(studyOf(limit, delayOf(ms))));
    return runs.at(-1).report.outcome === "passed";
  };
  await holds(FROM);
  if (SMOKE) return runs;
  await holds(TO);
  for (let [low, high] = [FROM, TO]; high / low > STEP; ) {
    const middle = Math.sqrt(low * high);
    [low, high] = (await holds(middle)) ? [middle, high] : [low, middle];
  }
  return runs;
}

const limits = Array.from({ length: SMOKE ? 1 : 6 }, () => Math.round(plantLimit(random)));
const [searches, separate] = await Promise.all([
  inLanes(
    2,
    limits.map((limit) => () => measuredRun(studyOf(limit, { ...delayOf(FROM), search: DELAY_SEARCH }))),
  ),
  bisect(limits[0]),
]);

const plan = planOf(fullStudy({ search: DELAY_SEARCH }));
const planted = Array.from({ length: SMOKE ? 10 : 500 }, () => plantLimit(random));
const found = planted.filter((limit) => brackets(simulate(plan, givesUpAfter(limit, random)).report, limit));
const foundForReal = searches.filter(({ report }, index) => brackets(report, limits[index], OVERHEAD_MS));
const coverage = { unit: "searches", against: "all", atLeast: 0.95 };
row({
  name: "Range holds the planted limit within 10%, simulated",
  ours: found.length,
  baseline: planted.length,
  ...coverage,
});
row({
  name: "Range holds the planted limit within 10%, real runs",
  ours: foundForReal.length,
  baseline: limits.length,
  ...coverage,
});

// A whole sweep takes ten minutes, so its time is one start-up and the measured cost of a step, times its steps.
const stepSeconds = median(
  separate.map(({ report }) => (report.windows.inject.duration_ms + 2 * report.windows.recovery.duration_ms) / 1e3),
);
const sweepTo = (ms) => separate[0].seconds + stepSeconds * Math.ceil(Math.log(ms / FROM) / Math.log(STEP));
const timed = {
  name: "Search from 10 ms to 2 s at 10%",
  unit: "s",
  ours: median(searches.map(({ seconds }) => seconds)),
};
row({ ...timed, baseline: sweepTo(TO), against: "a sweep in 10% steps, computed from measured steps", atMost: 0.1 });
row({ ...timed, baseline: median(limits.map(sweepTo)), against: "that sweep, stopped at the first break" });
const bisection = separate.reduce((sum, { seconds }) => sum + seconds, 0);
row({ ...timed, ours: searches[0].seconds, baseline: bisection, against: "bisection by separate runs", atMost: 0.5 });
