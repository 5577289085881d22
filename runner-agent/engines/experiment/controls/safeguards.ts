import { errorOf, statusOf } from "../../../../app/core/kinds/experiment/events.ts";
import type { Tolerance } from "../../../../app/core/kinds/experiment/file.ts";
import { expectation, reading } from "../../../../app/core/kinds/experiment/judge.ts";
import { type Safeguard, safeguardsOf } from "../../../../app/core/kinds/experiment/native.ts";
import { cappedOutput } from "../../../../app/core/kinds/experiment/sections.ts";
import { plainNumbers } from "../../../../app/core/kinds/experiment/values.ts";
import { accepts, attempt, redacted, storable, traceOf } from "../attempt.ts";
import { emit, type Run } from "../run.ts";
import { wait } from "../scope.ts";
import type { Starter } from "./lifecycle.ts";

/** Takes one sample. A probe that fails, or cannot be judged, trips the safeguard as a miss does. */
async function sample(run: Run, probe: Safeguard, signal: AbortSignal): Promise<void> {
  const how = { signal, background: true };
  const { ending, result } = await attempt(run, probe, how);
  try {
    if (!ending.exception && !signal.aborted && (await accepts(run, probe.tolerance as Tolerance, result, how))) return;
  } catch (error) {
    ending.exception = traceOf(error);
  }
  if (signal.aborted) return;
  const { name, tolerance } = probe;
  const stored = storable(run, ending);
  const error = errorOf(stored);
  const reason =
    error ??
    `it gave ${reading(redacted(run, stored.output), tolerance)}, outside its tolerance ${expectation(tolerance)}`;
  emit(run, "safeguard.tripped", { ...stored, activity: plainNumbers(probe) });
  const evidence = { status: statusOf(ending), tolerance, ...cappedOutput(stored.output), error };
  run.interrupt({ kind: "safeguard", name, reason, ...evidence });
}

export const start: Starter = async (run, control, onClose) => {
  const stop = new AbortController();
  const end = () => stop.abort();
  run.signal.addEventListener("abort", end);

  async function watch(probe: Safeguard): Promise<void> {
    do {
      await sample(run, probe, stop.signal);
      if (probe.frequency) await wait(probe.frequency, stop.signal).catch(() => {});
    } while (probe.frequency && !stop.signal.aborted);
  }

  const probes = safeguardsOf(control);
  const watching = probes.map(watch);
  onClose(async () => {
    end();
    await Promise.all(watching);
  });
  await Promise.all(watching.filter((_, at) => !probes[at]?.frequency && !probes[at]?.background));
};
