import type { Period, Reading, WindowName } from "../../../app/core/kinds/azure/events.ts";
import { evidenceOf, proveMechanism } from "../../../app/core/kinds/azure/mechanism.ts";
import { summarise } from "../../../app/core/kinds/azure/series.ts";
import type { AzureSpec } from "../../../app/core/kinds/azure/spec.ts";
import type { Arm } from "./arm.ts";
import { readSignal } from "./monitor.ts";
import { readLimit } from "./site.ts";

export type WindowReading = Reading & { window: WindowName };
export type Periods = Partial<Record<WindowName, Period>>;

/** Log Analytics itself gives a query three minutes. */
const QUERY_MS = 3 * 60_000;

/** Reads every signal in each period. A window's signals are read together, and the windows in turn, to stay under Azure's limits. */
export async function readWindows(
  arm: Arm,
  spec: AzureSpec,
  periods: Periods,
  limitMs = QUERY_MS,
): Promise<WindowReading[]> {
  const readings: WindowReading[] = [];
  for (const [window, period] of Object.entries(periods) as [WindowName, Period][]) {
    const each = Object.entries(spec.signals).map(([signal, source]) =>
      readSignal(arm, signal, source, period, limitMs),
    );
    readings.push(...(await Promise.all(each)).map((reading) => ({ ...reading, window })));
  }
  return readings;
}

/**
 * Azure's data trails by minutes, so the windows are read until they are whole or the time for ingestion is up.
 * A log query cannot show that it is whole, and always gets the full time.
 */
export async function readSettled(
  arm: Arm,
  spec: AzureSpec,
  periods: Periods,
  baseline: WindowReading[],
): Promise<WindowReading[]> {
  const { ingestion, interval } = spec.windows;
  const end = performance.now() + ingestion;
  const hasLogs = Object.values(spec.signals).some((source) => "logs" in source);
  let readings: WindowReading[] = [];
  // An interruption ends the waiting, and what was read is still reported.
  const rest = (ms: number) => arm.pause(undefined, ms).catch(() => {});
  if (hasLogs) await rest(ingestion);
  while (!arm.signal.aborted) {
    const last = performance.now() >= end;
    const earlier = readings;
    readings = (await readWindows(arm, spec, periods)).map((reading, at) =>
      reading.error && earlier[at]?.error === null ? earlier[at] : reading,
    );
    if (last || isWhole(spec, [...baseline, ...readings])) break;
    await rest(Math.min(interval, end - performance.now()));
  }
  return readings;
}

function isWhole({ question, exercise, mechanism }: AzureSpec, readings: WindowReading[]): boolean {
  const evidence = evidenceOf(readings);
  const whole = (window: WindowName, signal: string) => {
    const { count, gaps } = summarise(evidence(window, signal));
    return count > 0 && gaps === 0;
  };
  return (
    question.steady_state.every(({ signal }) => whole("inject", signal) && whole("recovery", signal)) &&
    (!exercise.observed || whole("inject", exercise.observed)) &&
    (!mechanism || whole("inject", mechanism.probe.signal) || proveMechanism(mechanism.probe, evidence).proven)
  );
}

/** The probe up to the last whole step before the fault. */
export async function readLeadIn(
  arm: Arm,
  { mechanism, signals }: AzureSpec,
  baseline: WindowReading[],
  fault: Period,
): Promise<WindowReading[]> {
  const earlier = baseline.find(({ signal }) => signal === mechanism?.probe.signal);
  const source = earlier && signals[earlier.signal];
  if (!earlier || !source) return [];
  const step = "logs" in source ? 1 : (earlier.step_ms ?? 1);
  const period = { from: earlier.from, to: Math.floor(fault.from / step) * step };
  return [{ ...(await readSignal(arm, earlier.signal, source, period, QUERY_MS)), window: "lead-in" }];
}

/** What can be had at once, for the report of a run that was stopped. */
export const readInHaste = (arm: Arm, spec: AzureSpec, inject: Period) =>
  readWindows(arm.under(), spec, { inject }, Math.min(10_000, readLimit(arm.site)));
