// How often is a verdict or a comparison wrong? Simulation gives the large counts, and real runs check it.
import { randomInt } from "node:crypto";
import { compareRuns } from "../app/core/compare.ts";
import { seeded } from "../app/core/random.ts";
import { inLanes, measuredRun } from "../test/service/measured-run.ts";
import { failsAt, fullStudy, planOf, simulate } from "../test/service/simulate.ts";
import { row, SMOKE } from "./harness.ts";

const seed = Number(process.env.BENCH_SEED ?? randomInt(1e9));
const random = seeded(seed, "verdicts");
console.error(`BENCH_SEED=${seed}`);

/** Against a threshold of 99%: a sound service with some noise, and the closest miss that matters. */
const [SOUND, MISSING] = [0.002, 0.0105];
const windows = { warmup: "500ms", baseline: "2s", inject: "5s", recovery: "2s" };
const times = (count, each) => Array.from({ length: SMOKE ? 2 : count }, each);
const count = (runs, outcome) => runs.filter(({ report }) => report.outcome === outcome).length;

async function rows(how, sound, missing, pairs) {
  const alarms = (await Promise.all(pairs.map(([a, b]) => compareRuns(a, b)))).filter(
    ({ exit_code }) => exit_code !== 0,
  );
  const share = (name, ours, baseline, unit, atMost) =>
    row({ name: `${name}, ${how}`, unit, ours, baseline, against: "all", atMost });
  share("A sound service deviates", count(sound, "deviated"), sound.length, "runs", 0.01);
  share("Unchanged code compares as worse, or cannot be compared", alarms.length, pairs.length, "comparisons", 0.01);
  share("A service at 98.95% passes a threshold of 99%", count(missing, "passed"), missing.length, "runs", 0.05);
}

const real = (share) => () => measuredRun(fullStudy({ env: { FAIL_RATE_WHEN_SLOW: share }, windows }));
const [soundJobs, missingJobs] = [times(12, () => real(SOUND)), times(24, () => real(MISSING))];
const runs = await inLanes(3, [...soundJobs, ...missingJobs]);
const sound = runs.slice(0, soundJobs.length);
const everyPair = sound.flatMap((a) => sound.filter((b) => b !== a).map((b) => [a, b]));

const plan = planOf(fullStudy({ windows }));
const simulated = (share) => times(1000, () => ({ plan, report: simulate(plan, failsAt(share, random)).report }));
const modelled = simulated(SOUND);
await rows(
  "simulated",
  modelled,
  simulated(MISSING),
  modelled.slice(1).map((run, index) => [modelled[index], run]),
);
await rows("real runs", sound, runs.slice(sound.length), everyPair);
