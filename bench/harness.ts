import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const CLI = fileURLToPath(new URL("../dist/shakedown.js", import.meta.url));

/** `BENCH_SMOKE=1` shrinks every benchmark to a check that it runs. Its figures mean nothing. */
export const SMOKE = Boolean(process.env.BENCH_SMOKE);

/** Gives `use` an empty folder, for as long as it takes. */
export async function inScratch(use) {
  const folder = mkdtempSync(join(tmpdir(), "shakedown-bench-"));
  try {
    return await use(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export const median = (values) => [...values].sort((a, b) => a - b)[Math.floor(values.length / 2)];

/** The median milliseconds of each job. They take turns, so that drift in the machine reaches all alike. */
export async function race(jobs, rounds = 9) {
  const times = Object.fromEntries(Object.keys(jobs).map((name) => [name, []]));
  for (let round = 0; round < (SMOKE ? 1 : rounds); round++) {
    for (const [name, job] of Object.entries(jobs)) {
      const start = performance.now();
      await job();
      times[name].push(performance.now() - start);
    }
  }
  return Object.fromEntries(Object.entries(times).map(([name, values]) => [name, median(values)]));
}

/** User and system time of all the threads of a running process, on Linux. */
export function cpuSeconds(pid) {
  const nanoseconds = (thread) => Number.parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8"), 10);
  return readdirSync(`/proc/${pid}/task`).reduce((sum, thread) => sum + nanoseconds(thread), 0) / 1e9;
}

const short = (value) => Number(value.toPrecision(3)).toLocaleString("en-US", { maximumFractionDigits: 6 });

/** Prints a Markdown row: our figure, the baseline's from the same run, their ratio, and whether it meets `atMost` or `atLeast`. */
export function row({ name, unit, ours, baseline, against, atMost = undefined, atLeast = undefined }) {
  const ratio = ours / baseline;
  const met = ratio <= (atMost ?? Infinity) && ratio >= (atLeast ?? -Infinity);
  const bound = atMost === undefined ? `≥ ${atLeast}` : `≤ ${atMost}`;
  const target = atMost === undefined && atLeast === undefined ? "none" : `${bound}: ${met ? "met" : "**missed**"}`;
  console.log(
    `| ${name} | ${short(ours)} ${unit} | ${short(baseline)} ${unit} (${against}) | ${short(ratio)} | ${target} |`,
  );
}
