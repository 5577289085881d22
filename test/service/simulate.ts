import { parseDocument } from "../../app/core/document.ts";
import { Evidence } from "../../app/core/kinds/service/evidence.ts";
import { service } from "../../app/core/kinds/service/kind.ts";
import { recoveryWatch } from "../../app/core/kinds/service/recovery.ts";
import { maxTrials, nextTrial, probesOf } from "../../app/core/kinds/service/search.ts";
import { trialDecision } from "../../app/core/kinds/service/stopping.ts";
import { judgeTrial, WHOLE_STUDY } from "../../app/core/kinds/service/trial.ts";
import { buildReport } from "../../app/core/report.ts";
import { TallyRecorder } from "../../runner-agent/load/tally.ts";
import { shopStudy } from "./shop.ts";

/** The shop's study at the size of a real one. */
export const fullStudy = (changes = {}) =>
  shopStudy({
    load: { url: "http://${services.shop.address}/buy", rate: 300, timeout: "1s" },
    steady_state: ["successRate >= 99"],
    faults: [{ proxy: "store", type: "latency", delay: "20ms", min_hits: 1 }],
    windows: { baseline: "3s", inject: "5s", recovery: "5s" },
    ...changes,
  });

export const DELAY_SEARCH = { parameter: "delay", from: "10ms", to: "2s", precision: "10%" };

export function planOf(file, options = {}) {
  const { spec } = service.freeze({
    document: parseDocument(JSON.stringify(file)),
    vars: {},
    options,
    discovery: undefined,
  });
  return { kind: "service", name: spec.name, source: { type: "none" }, spec };
}

/**
 * Plays a study against a model, on no clock, through the product's own stopping rules, search and judge.
 * `model({faulted, value, elapsed})` gives one request's latency in milliseconds, or null for a failure.
 * `starved(trial)` tells whether the load generator falls behind in that trial's inject window.
 */
export function simulate(plan, model, starved = (_trial) => false) {
  const { spec } = plan;
  const [events, evidence] = [[], new Evidence()];
  let [now, trial] = [0, 0];
  const record = (type, data = {}) => {
    events.push({ seq: events.length + 1, at: now, type, data: { repetition: 1, trial, ...data } });
    evidence.add(events.at(-1));
  };
  const step = spec.search ? 100 : 500;

  /** Tells whether `enough` cut it short. */
  function play(window, ms, value = null, enough = (_sample) => false) {
    for (let elapsed = 0; elapsed < ms; elapsed += step) {
      const recorder = new TallyRecorder([]);
      for (let count = 0; count < (spec.load.rate * step) / 1e3; count++) {
        const latency = model({ faulted: window === "inject", value, elapsed });
        recorder.record(latency === null ? "503" : null, latency ?? 1, 0);
      }
      if (window === "inject" && starved(trial)) recorder.dropped = 10;
      const sample = { window, offset_ms: now, ...recorder.snapshot(step) };
      now += step;
      record("load.sampled", sample);
      if (enough(sample) && elapsed + step < ms) return true;
    }
    return false;
  }

  function inject(trialPlan) {
    trial++;
    record("trial.started", trialPlan);
    record("fault.armed", { fault: 0, offset_ms: now, label: "" });
    const [decided, recovered] = [trialDecision(spec, trialPlan.quick), recoveryWatch(spec)];
    const early = play("inject", spec.windows.inject, trialPlan.value, (sample) => spec.search && decided(sample, []));
    record("fault.lifted", { fault: 0, offset_ms: now, hits: 1, note: null });
    record("window.closed", { window: "inject", early });
    const half = (window) =>
      play(window, spec.windows.recovery / 2, null, (sample) => spec.search && recovered(sample));
    record("window.closed", { window: "recovery", early: half("allowance") || half("recovery") });
    record("trial.finished");
    return judgeTrial(spec, evidence, evidence.at({ repetition: 1, trial }));
  }

  record("run.started", { seed: 1 });
  play("baseline", spec.windows.baseline);
  record("window.closed", { window: "baseline", early: false });
  const trials = [];
  const next = () => trials.length < maxTrials(spec.search) && nextTrial(spec.search, probesOf(trials));
  if (!spec.search) inject(WHOLE_STUDY);
  else for (let step = next(); step; step = next()) trials.push(inject({ fault: null, ...step }));
  record("run.finished", { cleanup: { status: "clean", items: [] } });
  return { plan, events, report: buildReport(service, plan, { study_id: null, run_id: null, plan_hash: "" }, events) };
}

/** From 15 ms to 1.5 s, evenly by ratio. */
export const plantLimit = (random) => 15 * 100 ** random();

/** One call in 2,000 fails anyway, and calls vary over 2% in length, such that exactly 1% fail at a delay of `limit`. */
export const givesUpAfter =
  (limit, random) =>
  ({ value }) =>
    random() < 0.0005 || (value ?? 0) * (1 + (0.0095 - random()) / 50) > limit ? null : 2;

/** Fails this share of requests under the fault. Its speed differs from run to run, and has a long tail. */
export function failsAt(share, random) {
  const machine = 0.9 + random() / 5;
  return ({ faulted }) =>
    faulted && random() < share ? null : machine * ((faulted ? 21 : 1) + 1 / (1 - random()) ** 0.7);
}

export const brackets = ({ breaking_point: { holds_at, breaks_at } }, limit, slack = 0) =>
  holds_at !== null &&
  breaks_at !== null &&
  holds_at <= limit + slack &&
  limit - slack <= breaks_at &&
  breaks_at / holds_at <= 1.1;
