import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { launch } from "../support/cli.ts";
import { PROGRAMS } from "./shop.ts";
import { planOf } from "./simulate.ts";

/** Runs a study of the shop through the CLI, outside any test, and times the whole command. */
export async function measuredRun(file) {
  const cwd = mkdtempSync(join(tmpdir(), "shakedown-bench-"));
  try {
    for (const [name, text] of Object.entries({ ...PROGRAMS, "study.json": JSON.stringify(file) })) {
      writeFileSync(join(cwd, name), text);
    }
    const start = performance.now();
    const env = { SHAKEDOWN_HOME: join(cwd, "home") };
    const { json: report } = await launch(["run", "study.json", "--output", "agent"], { cwd, env }).done;
    if (report.error) throw new Error(report.error.message);
    return { plan: planOf(file), report, seconds: (performance.now() - start) / 1e3 };
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}

/** Does the jobs in order, `lanes` at a time. Studies mostly wait, so a few share two cores without harm. */
export async function inLanes(lanes, jobs) {
  const [results, queue] = [[], jobs.entries()];
  const lane = async () => {
    for (const [index, job] of queue) results[index] = await job();
  };
  await Promise.all(Array.from({ length: lanes }, lane));
  return results;
}
