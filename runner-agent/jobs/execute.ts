import { setMaxListeners } from "node:events";
import { messageOf, Refusal } from "../../app/core/errors.ts";
import type { CommonEvents } from "../../app/core/events.ts";
import type { Interruption } from "../../app/core/outcome.ts";
import { DEAD_MAN_MS, type Job } from "../../app/core/protocol.ts";
import type { Flags, RunContext } from "../engines/engine.ts";
import { loadEngine } from "../engines/index.ts";
import { relayed } from "../process/spawn.ts";
import { VERSION } from "../version.ts";
import { checkOut, placeOf } from "./checkout.ts";
import { type ControlPlane, persist, unwrapWithin } from "./client.ts";
import { keepAlive } from "./heartbeat.ts";
import { checkPlan, type Policy } from "./policy.ts";
import { type Links, openSession } from "./session.ts";

export interface Execution extends Links {
  plane: ControlPlane;
  runner: string;
  policy: Policy | null;
  flags: Flags;
  /** Aborts, with an `Interruption` as its reason, when this process is told to stop. */
  signal: AbortSignal;
}

/** Takes a claimed job from its start to its last stored event. Throws if it may not start, or cannot be delivered. */
export async function execute(job: Job, execution: Execution): Promise<void> {
  const { plane, policy, signal } = execution;
  const start = { param: { id: job.run_id }, json: { attempt: job.attempt } };
  const run = await persist(
    () => unwrapWithin(5_000, null, (options) => plane.api.v1.runs[":id"].start.$post(start, options)),
    AbortSignal.timeout(DEAD_MAN_MS),
  );

  const session = openSession({ kind: job.plan.kind, job, policy }, (workspace) => placeOf(job, workspace), execution);
  const { emit } = session.context;
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  let settled = false;
  const interrupt = (cause: Interruption) => {
    if (stop.signal.aborted || settled) return;
    try {
      emit("run.interrupted", cause);
    } finally {
      stop.abort(cause);
    }
  };
  const onSignal = () => interrupt(signal.reason);
  const endHeartbeat = keepAlive(plane, job, interrupt);
  const context: RunContext = {
    ...session.context,
    runId: job.run_id,
    studyId: job.study_id,
    plan: job.plan,
    planHash: job.plan_hash,
    seed: job.seed,
    phrases: job.phrases,
    flags: execution.flags,
    signal: stop.signal,
    interrupt,
    ledger: session.ledger,
  };

  try {
    emit("run.started", { runner: execution.runner, seed: job.seed, version: VERSION });
    if (run.stop) interrupt(run.stop);
    if (signal.aborted) onSignal();
    signal.addEventListener("abort", onSignal);
    if (policy) checkPlan(policy, job.plan);
    const [engine] = await Promise.all([loadEngine(job.plan.kind), checkOut(job, context, policy, stop.signal)]);
    stop.signal.throwIfAborted();
    await engine.run(job.plan.spec, context);
  } catch (error) {
    // Whatever an engine throws once it is told to stop is only the echo of that.
    if (!stop.signal.aborted) emit("run.failed", failureOf(error));
  } finally {
    settled = true;
    signal.removeEventListener("abort", onSignal);
    try {
      emit("run.finished", { cleanup: await session.cleanUp(relayed(stop.signal.reason)) });
    } finally {
      await session.close().finally(endHeartbeat);
    }
  }
}

function failureOf(error: unknown): CommonEvents["run.failed"] {
  if (error instanceof Refusal)
    return { error: error.failure, refused: true, exit_code: error.exitCode, fields: error.fields };
  return {
    error: { stage: "run", type: "engine-error", message: messageOf(error) },
    refused: false,
    exit_code: 1,
    fields: {},
  };
}
