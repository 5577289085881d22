// A study and a runner played by hand, one request at a time.
import { randomUUID } from "node:crypto";
import { link } from "../../app/core/events.ts";

const program = { type: "process", path: "true" };
const probe = { type: "probe", name: "up", tolerance: 0, provider: program };
const action = { type: "action", name: "disturb", provider: program };

/** Its name is also its lock and its label, so that tests on one server never take each other's runs. */
export function studyFile(name = `study-${randomUUID()}`, more = {}) {
  const hypothesis = { title: "It is up", probes: [probe] };
  const file = { title: name, description: name, runs_on: [name], "steady-state-hypothesis": hypothesis };
  return JSON.stringify({ ...file, method: [action], ...more });
}

export const gitSource = (digit) => ({ type: "git", repository: "https://example.com/shop", commit: digit.repeat(40) });

const activity = (id, place, each) => [
  ["activity.started", { id, place, activity: each, background: false }],
  ["activity.completed", { id, output: { status: 0, stdout: "", stderr: "" }, duration: 0.01 }],
];
const hypothesis = (id, phase) => [
  ["hypothesis.started", { phase }],
  ...activity(id, phase, probe),
  ["hypothesis.completed", { phase, probes: [{ id, met: true }] }],
];

export const STARTED = ["run.started", { runner: "by-hand", seed: 1, version: "0" }];
export const FINISHED = ["run.finished", { cleanup: { status: "clean", items: [] } }];
export const PASSING = [
  STARTED,
  ["experiment.started", { title: "", node: "", platform: "", source: null, journal_path: null, events_path: null }],
  ...hypothesis(1, "before"),
  ["method.started", null],
  ...activity(2, "method", action),
  ["method.completed", null],
  ...hypothesis(3, "after"),
  ["experiment.finished", null],
  FINISHED,
];

export function chain({ plan_hash }, facts) {
  const events = [];
  for (const [type, data] of facts) {
    events.push(link(events.at(-1)?.hash ?? plan_hash, { seq: events.length + 1, at: Date.now(), type, data }));
  }
  return events;
}

export function claimRequest(labels, more = {}) {
  const runner = { id: "by-hand", name: "by-hand", version: "0", labels, kinds: ["experiment"] };
  return { claim_id: randomUUID(), runner, ...more };
}

/** The steps of a run's life, on a plane that has a caller `as` each role. */
export function steps(plane) {
  const post = (role, path, body) => plane.as[role].post(`/v1${path}`, body);
  const made = async (pending) => {
    const { status, json } = await pending;
    if (status >= 400) throw new Error(json.detail);
    return json;
  };
  const step = {
    get: (path) => made(plane.as.viewer.get(`/v1${path}`)),
    scope: (file = studyFile(), more = {}) => made(post("author", "/studies", { file, ...more })),
    approve: (study, terms = {}) =>
      made(post("approver", `/studies/${study.study_id}/consents`, { phrase: study.consent_phrase, ...terms })),
    queue: (study) => post("author", `/studies/${study.study_id}/runs`),
    claim: async ({ plan }, more) => (await made(post("runner", "/jobs/claim", claimRequest(plan.runs_on, more)))).job,
    start: ({ run_id, attempt }) => post("runner", `/runs/${run_id}/start`, { attempt }),
    beat: ({ run_id, attempt }, wait_ms = 0) => post("runner", `/runs/${run_id}/heartbeat`, { attempt, wait_ms }),
    send: ({ run_id, attempt }, events) => post("runner", `/runs/${run_id}/events`, { attempt, events }),
    cancel: ({ run_id }, reason) => post("author", `/runs/${run_id}/cancel`, { reason }),
    expire: ({ run_id }) => plane.sql("update runs set lease_until = 1 where id = ?", run_id),
    /** An approved study with one run in the queue. */
    async queued(file, terms = { runs: 100 }) {
      const study = await step.scope(file);
      await step.approve(study, terms);
      return { ...study, ...(await made(step.queue(study))) };
    },
    async running(file) {
      const job = await step.claim(await step.queued(file));
      await made(step.start(job));
      return job;
    },
    async passed(file) {
      const job = await step.running(file);
      await made(step.send(job, chain(job, PASSING)));
      return job;
    },
  };
  return step;
}
