import { type EventOf, ofType } from "../../events.ts";
import type { AzureEvents, WindowName } from "./events.ts";
import { collateral, legOutcomes, touchedBy } from "./landing.ts";
import { evidenceOf, proveMechanism } from "./mechanism.ts";
import { among, same } from "./resource-id.ts";
import { check, summarise, valuesOf } from "./series.ts";
import { type AzureSpec, legsOf } from "./spec.ts";

export type Events = readonly EventOf<AzureEvents>[];
export type Observed = ReturnType<typeof observe>;

/** What the events show, before any verdict. */
export function observe(spec: AzureSpec, events: Events) {
  const readings = ofType(events, "azure.reading").map(({ data }) => data);
  const evidence = evidenceOf(readings);
  const state = ofType(events, "azure.status").at(-1)?.data ?? null;
  const lifted = ofType(events, "azure.lifted")[0]?.data;
  const started = ofType(events, "azure.started")[0]?.data;
  const legs = legOutcomes(legsOf(spec), state);

  const window = (name: WindowName) => {
    const period = readings.find((each) => each.window === name);
    if (!period) return null;
    return {
      from: new Date(period.from).toISOString(),
      to: new Date(period.to).toISOString(),
      signals: Object.fromEntries(
        Object.keys(spec.signals).map((signal) => [signal, summarise(evidence(name, signal))]),
      ),
      predicates: spec.question.steady_state.map((each) =>
        check(each, evidence(name, each.signal), name === "baseline"),
      ),
    };
  };

  const { observed, model } = spec.exercise;
  const counted = observed === null ? [] : valuesOf(evidence("inject", observed));
  const observed_events = counted.length > 0 ? counted.reduce((a, b) => a + b) : null;
  const endedAsPlanned =
    same(state?.status, "Succeeded") || (lifted?.cancelled === true && among(state?.status, ["Canceled", "Cancelled"]));
  const timed = legs.length > 0 && legs.every((leg) => leg.started_at !== null && leg.ended_at !== null);

  return {
    readings,
    evidence,
    windows: { baseline: window("baseline"), inject: window("inject"), recovery: window("recovery") },
    mechanism: spec.mechanism && {
      description: spec.mechanism.description,
      ...proveMechanism(spec.mechanism.probe, evidence),
    },
    // A forecast can show that exposure is too weak; only a count can show that there was some.
    exercise: {
      ...model,
      observed_events,
      exercised: observed_events === null ? (model.weak ? false : null) : observed_events > 0,
    },
    scenario_run: {
      executed: ofType(events, "azure.executing").length > 0 && !ofType(events, "run.failed")[0]?.data.refused,
      run_id: started?.run_id ?? null,
      identified_by: started?.identified_by ?? null,
      status: state?.status ?? null,
      complete: endedAsPlanned && !legs.some((leg) => among(leg.state, ["Failed", "FailingOnError"])),
      cancelled_at_window_end: lifted?.cancelled ?? false,
      timing: timed && spec.safety.reversible ? "exact" : state?.started_at ? "approximate" : "unknown",
      touched: state ? touchedBy(state) : [],
      collateral: state ? collateral(legsOf(spec), state) : [],
      legs,
      errors: state?.errors ?? [],
    },
  };
}
