import { messageOf } from "../../../app/core/errors.ts";
import type { RunState } from "../../../app/core/kinds/azure/events.ts";
import { effectivePlanHash, executable } from "../../../app/core/kinds/azure/legs.ts";
import { Guid, nameOf, same } from "../../../app/core/kinds/azure/resource-id.ts";
import type { Arm } from "./arm.ts";
import { chaosUrl } from "./configuration.ts";
import { readLegs } from "./execution-plan.ts";
import { hasEnded, ifAbsent, unlessRefusal } from "./failure.ts";
import { readLimit } from "./site.ts";
import { Run, RunReference } from "./wire.ts";

/** Up to five minutes: a cancelled shutdown has machines to start again. */
const ENDING = { tries: 60, ms: 5 * 60_000 };
const SEARCHES = 6;

export const runsPath = (configuration: string): string => configuration.replace(/\/configurations\/[^/]+$/, "/runs");

export function stateOf({ properties: run }: Run): RunState {
  const plan = readLegs(run.scenarioRunJson);
  const summary = run.scenarioRunSummary?.map(({ actionUrn, state, startedAt, completedAt, resources }) => ({
    name: actionUrn,
    state,
    started_at: startedAt,
    ended_at: completedAt,
    resources,
  }));
  // The summary is optional. Without it, a run that succeeded did what its own plan says.
  const planned = executable(same(run.status, "Succeeded") ? (plan ?? []) : []).map(({ name, targets }) => ({
    name,
    state: run.status,
    started_at: null,
    ended_at: null,
    resources: targets.map(({ id }) => id),
  }));
  return {
    status: run.status,
    final: hasEnded(run.status),
    started_at: run.startTime,
    ended_at: run.endTime,
    legs: summary ?? planned,
    ...(plan && { effective_plan_hash: effectivePlanHash(plan) }),
    errors: run.errors,
  };
}

export const listRuns = (arm: Arm, configuration: string) =>
  arm.list("run.list", chaosUrl(arm, runsPath(configuration)), Run);

/** A configuration's name is used once, so every run of it is ours. */
async function ownRuns(arm: Arm, configuration: string): Promise<Run[]> {
  const runs = await arm.within(readLimit(arm.site), (limited) => listRuns(limited, configuration));
  return runs.filter(({ properties }) => same(properties.scenarioConfigurationName, nameOf(configuration)));
}

/** An active run answers 202, with its body. */
const showRun = (arm: Arm, configuration: string, id: string) =>
  arm.within(readLimit(arm.site), (limited) =>
    limited.read("run.show", chaosUrl(arm, `${runsPath(configuration)}/${id}`), Run),
  );

/** Reads a run, from the listing if its own address fails or hangs. Null only when both say that it is not there. */
export async function readRun(
  arm: Arm,
  configuration: string,
  id: string,
  onTrouble?: (error: Error) => void,
): Promise<Run | null> {
  const shown = await showRun(arm, configuration, id).catch(ifAbsent).catch(unlessRefusal);
  if (shown && !(shown instanceof Error)) return shown;
  if (shown && !arm.signal.aborted) onTrouble?.(shown);
  const listed = (await ownRuns(arm, configuration)).find(({ name }) => same(name, id));
  if (!listed && shown) throw shown;
  return listed ?? null;
}

/** The run that `execute` started. `location` names it, or an operation that does, or nothing of use. */
export async function identify(arm: Arm, configuration: string, location: string | undefined) {
  const named = Guid.safeParse(/\/(?:runs|scenarioRuns)\/([^/?]+)/i.exec(location ?? "")?.[1]).data;
  if (named) return { run_id: named, identified_by: "location" as const };
  const referred = location && (await fromOperation(arm, configuration, location).catch(() => null));
  if (referred) return { run_id: referred, identified_by: "operation" as const };
  const [only, ...more] = await search(arm, configuration);
  if (!only || more.length > 0)
    throw new Error(`Azure started ${more.length + 1} runs of one configuration. All are being cancelled.`);
  return { run_id: only, identified_by: "listing" as const };
}

async function fromOperation(arm: Arm, configuration: string, url: string): Promise<string | null> {
  const { name, properties } = await arm.within(readLimit(arm.site), (limited) =>
    limited.read("operation.show", url, RunReference),
  );
  // `name` may be the operation's own id, so the run has to confirm it.
  const id = Guid.parse(properties.runId ?? properties.scenarioRunId ?? properties.name ?? name);
  return same((await showRun(arm, configuration, id)).properties.scenarioConfigurationName, nameOf(configuration))
    ? id
    : null;
}

async function search(arm: Arm, configuration: string): Promise<string[]> {
  const found = async () => {
    const runs = await ownRuns(arm, configuration).catch(() => []);
    return runs.length > 0 && runs.map(({ name }) => name);
  };
  return arm.poll("the run", found, SEARCHES).catch(() => {
    throw new Error(`Azure may have started a run of ${nameOf(configuration)}, but neither named nor listed it.`);
  });
}

/** Cancels the configuration's run, and resolves once a read shows that it has ended. A refused cancel proves nothing either way. */
export function endRun(whole: Arm, configuration: string, known: string | null): Promise<RunState | null> {
  return whole.within(ENDING.ms, async (arm) => {
    const ids = known ? [known] : await search(arm, configuration);
    const ends = await Promise.all(ids.map((id) => cancelUntilEnded(arm, configuration, id)));
    return ends[0] ?? null;
  });
}

async function cancelUntilEnded(arm: Arm, configuration: string, id: string): Promise<RunState | null> {
  const url = chaosUrl(arm, `${runsPath(configuration)}/${id}/cancel`);
  let accepted = false;
  let absent = 0;
  let trouble = "";
  const note = (error: unknown) => {
    trouble = messageOf(error);
    return undefined;
  };
  const ended = async () => {
    accepted ||= Boolean(
      await arm
        .within(readLimit(arm.site), (limited) => limited.send({ kind: "run.cancel", method: "POST", url }))
        .catch(note),
    );
    const run = await readRun(arm, configuration, id).catch(note);
    if (run && accepted) trouble = `It is still ${run.properties.status}.`;
    // A run that was started a moment ago may not be visible yet.
    absent = run === null ? absent + 1 : 0;
    return run ? hasEnded(run.properties.status) && { state: stateOf(run) } : absent === SEARCHES && { state: null };
  };
  const { state } = await arm.poll("the run to end", ended, ENDING.tries).catch((error) => {
    throw new Error(`Run ${id} was not seen to end. ${trouble || messageOf(error)}`);
  });
  return state;
}

/** Throws unless a read shows that no run of the configuration is active. */
export async function confirmEnded(arm: Arm, configuration: string, known: string | null): Promise<void> {
  const runs = known ? [await readRun(arm, configuration, known)] : await ownRuns(arm, configuration);
  if (runs.length === 0 || runs.some((run) => run && !hasEnded(run.properties.status))) {
    throw new Error("It was kept, since its run may still be active and needs it to end cleanly.");
  }
}
