import { messageOf } from "../../../app/core/errors.ts";
import { hashOf } from "../../../app/core/hash.ts";
import type { AzureEvents, RunState } from "../../../app/core/kinds/azure/events.ts";
import { collateral } from "../../../app/core/kinds/azure/landing.ts";
import { few } from "../../../app/core/kinds/azure/legs.ts";
import { formatValue, watchRule } from "../../../app/core/kinds/azure/series.ts";
import { type AzureSpec, legsOf } from "../../../app/core/kinds/azure/spec.ts";
import { formatPredicate, type Predicate } from "../../../app/core/predicate.ts";
import type { RunContext } from "../engine.ts";
import type { Arm } from "./arm.ts";
import { readSignal } from "./monitor.ts";
import { readRun, stateOf } from "./runs.ts";
import { readLimit } from "./site.ts";

export type Context = RunContext<AzureEvents>;

/** Long enough to hold a point although the newest ones are late. */
const LOOK_BACK_MS = 5 * 60_000;
const BLIND_READS = 3;

/** Calls `step` at the study's interval until it gives something, or until the client's signal aborts. */
async function every<T>(arm: Arm, step: () => Promise<T | undefined>): Promise<T | undefined> {
  while (!arm.signal.aborted) {
    const next = performance.now() + arm.site.intervalMs;
    const result = await step();
    if (result !== undefined) return result;
    await arm.pause(undefined, next - performance.now()).catch(() => {});
  }
  return undefined;
}

/** Azure has no stop rule of its own. Each of ours has its own loop, so no slow read of anything else can hold it up. */
export async function watchStopRule(
  arm: Arm,
  spec: AzureSpec,
  rule: Predicate,
  since: number,
  context: Context,
): Promise<void> {
  const name = formatPredicate(rule);
  const source = spec.signals[rule.signal];
  if (!source) throw new Error(`The stop rule ${name} has no signal.`);
  let blind = 0;
  const reason = await every(arm, async () => {
    const now = Date.now();
    const reading = await readSignal(
      arm,
      rule.signal,
      source,
      { from: now - LOOK_BACK_MS, to: now },
      readLimit(arm.site),
    );
    if (arm.signal.aborted) return undefined;
    const { value, tripped, error } = watchRule(rule, reading, since);
    context.emit("azure.watched", { rule: name, value, error });
    blind = value === null ? blind + 1 : 0;
    if (tripped) return `${rule.signal} was ${formatValue(value)}`;
    return blind === BLIND_READS
      ? `${rule.signal} could not be read ${BLIND_READS} times running: ${error}`
      : undefined;
  });
  if (reason) context.interrupt({ kind: "safeguard", name, reason });
}

/** Follows the run, and resolves to its final state unless the client's signal aborts first. */
export function watchRun(
  arm: Arm,
  spec: AzureSpec,
  configuration: string,
  id: string,
  context: Context,
): Promise<RunState | undefined> {
  const unread = (error: unknown) => {
    if (!arm.signal.aborted) context.emit("azure.status-unread", { message: messageOf(error) });
    return null;
  };
  let reported = "";
  return every(arm, async () => {
    const run = await readRun(arm, configuration, id, unread).catch(unread);
    if (!run) return undefined;
    const state = stateOf(run);
    if (hashOf(state) !== reported) context.emit("azure.status", state);
    reported = hashOf(state);
    if (state.final) return state;
    const strays = collateral(legsOf(spec), state);
    if (strays.length > 0)
      context.interrupt({
        kind: "safeguard",
        name: "only the plan's targets",
        reason: `the run reached ${few(strays)}`,
      });
    return undefined;
  });
}
