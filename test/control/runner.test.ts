import { expect, onTestFinished, test } from "vitest";
import { verifyBundle } from "../../app/core/bundle.ts";
import { openFile } from "../../app/store/file.ts";
import { caller, served, team } from "../support/team.ts";
import { until } from "../support/wait.ts";
import { markedStudy } from "./marked-study.ts";
import { startRelay } from "./relay.ts";
import { chain, claimRequest, PASSING, steps, studyFile } from "./wire.ts";

// The marks lie outside a sandbox's reach.
const UNCONFINED = ["--sandbox", "none"];

async function setUp() {
  const t = await team();
  const { $client } = await openFile(`file:${t.database}`);
  onTestFinished(() => $client.close());
  const sql = async (text, ...args) => (await $client.execute({ sql: text, args })).rows;
  return {
    ...t,
    ...steps({ as: t.as, sql }),
    sql,
    launch: t.start,
    async queueMarked(name, options) {
      const study = markedStudy(t.dir, name, options);
      return { ...study, ...(await t.queue(await t.approved(study.file))) };
    },
    async runnerBehind(meddle) {
      const relay = await startRelay(() => t.url, meddle);
      onTestFinished(relay.close);
      const runner = await t.runner(UNCONFINED, { SHAKEDOWN_SERVER: relay.url });
      return { ...runner, server: relay.url };
    },
  };
}

test("20 runners and two API processes on one database give each of 100 jobs one holder", async () => {
  const t = await setUp();
  const second = await served(t.launch(["serve", "--port", "0", "--database", t.database]));
  for (let lock = 0; lock < 25; lock++) {
    const run = await t.queued(studyFile(`lock-${lock}`, { runs_on: [] }));
    for (let more = 0; more < 3; more++) await t.queue(run);
  }
  const [started, busy, overlaps] = [[], new Set(), []];
  let sleeper = null;

  async function runner(index) {
    const api = caller(index % 2 ? t.url : second, t.as.runner.token);
    const step = steps({ as: { runner: api } });
    while (started.length < 100) {
      const { job } = (await api.post("/v1/jobs/claim", claimRequest([], { wait_ms: 500 }))).json;
      if (job && !sleeper) {
        sleeper = { job };
        await t.expire(job);
        await until(() => started.includes(job.run_id));
        sleeper.status = (await step.start(job)).status;
      } else if (job && (await step.start(job)).status === 200) {
        started.push(job.run_id);
        if (busy.has(job.plan.lock)) overlaps.push(job.run_id);
        busy.add(job.plan.lock);
        await step.beat(job);
        busy.delete(job.plan.lock);
        await step.send(job, chain(job, PASSING));
      }
    }
  }
  await Promise.all(Array.from({ length: 20 }, (_, index) => runner(index)));

  expect([started.length, new Set(started).size, overlaps, sleeper.status]).toEqual([100, 100, [], 409]);
  const { items } = await t.get("/runs?limit=200");
  expect(items.map((run) => run.outcome)).toEqual(Array(100).fill("passed"));
});

test("a runner that sleeps past its lease arms nothing, and the run is made once by the next claim", async () => {
  const t = await setUp();
  const answers = [];
  await t.runnerBehind(async ({ route, path, body }, forward) => {
    if (route !== "start") return forward();
    if (body.attempt === 1) await t.expire({ run_id: path.split("/")[3] });
    const reply = await forward();
    answers.push([body.attempt, reply.status]);
    return reply;
  });
  const run = await t.queueMarked("sleepy", { seconds: 0 });
  expect((await t.report(run)).outcome).toBe("passed");
  expect([Object.fromEntries(answers), run.timesArmed()]).toEqual([{ 1: 409, 2: 200 }, 1]);
});

test("when the reply to a claim is lost, the retry gets the same job", async () => {
  const t = await setUp();
  const jobs = [];
  await t.runnerBehind(async (_, forward) => {
    const reply = await forward();
    return reply.json.job && jobs.push(reply.json.job) === 1 ? null : reply;
  });
  const run = await t.queueMarked("lost-reply", { seconds: 0 });
  expect((await t.report(run)).outcome).toBe("passed");
  expect([jobs[1], jobs[0].attempt, run.timesArmed()]).toEqual([jobs[0], 1, 1]);
});

test("with the API down as a run ends, a restarted runner delivers each event once", async () => {
  const t = await setUp();
  let ended = false;
  const first = await t.runnerBehind(async ({ route, body }, forward) => {
    if (route !== "events") return forward();
    ended ||= body.events.at(-1).type === "run.finished";
    await forward();
    return forward();
  });
  const run = await t.queueMarked("outage");
  await until(async () =>
    (await t.get(`/runs/${run.run_id}/events`)).events.some(({ type }) => type === "method.started"),
  );
  await until(run.isOn);
  await t.stopServer("SIGKILL");
  run.release();
  await until(() => !run.isOn());
  await first.stop("SIGKILL");
  await t.startServer();
  await t.runner(UNCONFINED, { SHAKEDOWN_SERVER: first.server, SHAKEDOWN_HOME: first.home });

  await t.report(run);
  const bundle = await t.get(`/runs/${run.run_id}/bundle`);
  await verifyBundle(bundle);
  expect([bundle.events.at(-1).type, bundle.report.cleanup.status, ended]).toEqual(["run.finished", "clean", true]);
  expect([run.timesArmed(), (await t.sql("select 1 from reports")).length]).toEqual([1, 1]);
});

test("only what the control plane acknowledges is forgotten, even if its database is restored", async () => {
  const t = await setUp();
  const run = await t.queueMarked("restored");
  const swallowed = [{}, { acknowledged: 0 }];
  let restore = false;
  await t.runnerBehind(async ({ route }, forward) => {
    if (route === "events" && swallowed.length > 0) return { status: 200, json: swallowed.pop() };
    if (route === "events" && restore) {
      restore = false;
      await t.sql("delete from events");
      await t.sql("update runs set acknowledged = 0, head = (select plan_hash from studies)");
    }
    return forward();
  });
  await until(async () => (await t.sql("select 1 from events")).length > 0);
  restore = true;
  run.release();
  expect((await t.report(run)).outcome).toBe("passed");
  await verifyBundle(await t.get(`/runs/${run.run_id}/bundle`));
});

test("events that a bad token could not deliver wait for a runner with a good one", async () => {
  const t = await setUp();
  const run = await t.queueMarked("rotated");
  const { json: made } = await t.as.admin.post("/v1/tokens", { name: "runner", role: "runner" });
  const first = await t.runner(UNCONFINED, { SHAKEDOWN_TOKEN: made.token });
  await until(run.isOn);
  await t.as.admin.delete(`/v1/tokens/${made.token_id}`);
  await first.done;
  expect(run.isOn()).toBe(false);
  await t.runner(UNCONFINED, { SHAKEDOWN_HOME: first.home });
  expect(await t.report(run)).toMatchObject({ outcome: "interrupted", cleanup: { status: "clean" } });
});

test("a run cancelled between claim and start arms nothing, and the next job runs", async () => {
  const t = await setUp();
  const [cancelled, next] = [await t.queueMarked("one", { seconds: 0 }), await t.queueMarked("two", { seconds: 0 })];
  await t.runnerBehind(async ({ path }, forward) => {
    if (path.endsWith(`${cancelled.run_id}/start`)) await t.cancel(cancelled);
    return forward();
  });
  expect([(await t.report(cancelled)).outcome, (await t.report(next)).outcome]).toEqual(["interrupted", "passed"]);
  expect([cancelled.timesArmed(), next.timesArmed()]).toEqual([0, 1]);
});

test("a runner that is cut off lifts its fault by itself", async () => {
  const t = await setUp();
  let cut = false;
  await t.runnerBehind((_, forward) => (cut ? null : forward()));
  const run = await t.queueMarked("cut-off");
  await until(run.isOn);
  cut = true;
  await until(() => !run.isOn());
  cut = false;
  expect(await t.report(run)).toMatchObject({ outcome: "interrupted", interrupted_by: { kind: "lost-contact" } });
});

test("a draining runner finishes the jobs in hand, and takes no more", async () => {
  const t = await setUp();
  const runner = await t.runner([...UNCONFINED, "--jobs", "3"]);
  const inHand = [await t.queueMarked("one"), await t.queueMarked("two")];
  await until(() => inHand.every((run) => run.isOn()));
  runner.child.kill("SIGUSR2");
  await until(() => runner.output.stderr.includes("Draining"));
  const late = await t.queueMarked("late");
  for (const run of inHand) run.release();
  expect((await runner.done).code).toBe(0);
  for (const run of inHand) expect((await t.report(run)).outcome).toBe("passed");
  expect([(await t.get(`/runs/${late.run_id}`)).status, late.timesArmed()]).toEqual(["queued", 0]);
});

test("a halt survives a restart, and shows the runner that has not confirmed it", async () => {
  const t = await setUp();
  const offline = await t.runner(UNCONFINED);
  const stranded = await t.queueMarked("stranded");
  await until(stranded.isOn);
  await t.runner([...UNCONFINED, "--jobs", "2"]);
  const live = [await t.queueMarked("one"), await t.queueMarked("two")];
  await until(() => live.every((run) => run.isOn()));
  const waiting = [await t.queueMarked("three"), await t.queueMarked("four")];
  offline.child.kill("SIGSTOP");
  onTestFinished(() => offline.child.kill("SIGCONT"));

  expect((await t.run(["halt", "--reason", "checkout is down"], t.env("viewer"))).stdout).toContain(stranded.run_id);
  for (const run of [...live, ...waiting]) {
    expect((await t.report(run)).interrupted_by).toEqual({ kind: "halt", name: "viewer", reason: "checkout is down" });
  }
  expect([...live.map((run) => run.isOn()), ...waiting.map((run) => run.timesArmed())]).toEqual([false, false, 0, 0]);
  await t.stopServer("SIGKILL");
  await t.startServer();

  const ask = async (...args) => (await t.agent(args, t.env("viewer"))).json;
  expect(await ask("halt", "--status")).toMatchObject({ halted: true, unconfirmed: [{ runner: offline.name }] });
  expect((await ask("runners")).items.find(({ name }) => name === offline.name).status).toBe("unconfirmed");
  expect((await ask("audit", "--action", "halt")).items).toMatchObject([
    { person: "viewer", detail: { reason: "checkout is down" } },
  ]);
  expect((await t.agent(["resume"], t.env("approver"))).code).toBe(1);

  offline.child.kill("SIGCONT");
  await until(async () => (await t.get("/halt")).unconfirmed.length === 0);
  expect(stranded.isOn()).toBe(false);
  expect((await t.agent(["resume"], t.env("admin"))).json.halted).toBe(false);
});
