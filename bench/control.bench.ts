// The control plane on Node with a file database, over HTTP on loopback.
import { fork } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "@libsql/client";
import { chain, claimRequest, PASSING } from "../test/control/wire.ts";
import { lightClient, multiply, withPlane } from "./control/plane.ts";
import { median, race, row, SMOKE } from "./harness.ts";

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;
const perSecond = (count, ms) => (count * 1000) / ms;

async function ingest({ running, runner, folder }, size) {
  const [batches, rounds] = [SMOKE ? 2 : 4000 / size, 9];
  const job = await running();
  const line = (index) => ["output", { source: "checkout", text: `POST /checkout 200 in ${index % 97} ms `.repeat(4) }];
  const events = chain(job, times(size * batches * rounds, line));
  const slices = times(batches * rounds, (index) => events.slice(index * size, (index + 1) * size));
  const bodies = slices.map((slice) => JSON.stringify({ attempt: job.attempt, events: slice }));
  const insert = (event) => ({
    sql: "insert into events values (?, ?, ?)",
    args: [job.run_id, event.seq, JSON.stringify(event)],
  });
  const rows = slices.map((slice) => slice.map(insert));
  const raw = createClient({ url: `file:${join(folder, `raw-${size}.db`)}`, concurrency: 1 });
  await raw.executeMultiple(
    "pragma journal_mode = wal; create table events (run_id, seq, body, primary key (run_id, seq))",
  );

  const jobs = {
    async ours() {
      for (const body of bodies.splice(0, batches)) await runner.ask(`/v1/runs/${job.run_id}/events`, body);
    },
    async baseline() {
      for (const batch of rows.splice(0, batches)) await raw.batch(batch, "write");
    },
  };
  const ms = await race(jobs, rounds);
  raw.close();
  const [ours, baseline] = [ms.ours, ms.baseline].map((each) => perSecond(size * batches, each));
  row({
    name: `Durable ingest, ${size} events a batch`,
    unit: "events/s",
    ours,
    baseline,
    against: "raw libSQL batches",
    atLeast: 0.5,
  });
}

async function reportFetch({ passed, viewer, database }) {
  const path = `/v1/runs/${(await passed()).run_id}/report`;
  const child = fork(new URL("control/bare.ts", import.meta.url), [database]);
  const bare = lightClient((await once(child, "message"))[0], "none");
  const [clients, each] = [8, SMOKE ? 5 : 400];
  const load =
    ({ ask }) =>
    () =>
      Promise.all(
        times(clients, async () => {
          for (let count = 0; count < each; count++) await ask(path);
        }),
      );
  const ms = await race({ ours: load(viewer), baseline: load(bare) });
  await bare.close();
  child.kill();
  const [ours, baseline] = [ms.ours, ms.baseline].map((took) => perSecond(clients * each, took));
  row({ name: "Report fetch, with a token", unit: "/s", ours, baseline, against: "a bare Hono route", atLeast: 0.5 });
}

/** The mean time from asking for a run to a runner holding it. Runs are queued evenly across a second. */
async function claimDelay({ scope, approve, queue, start, send }, take) {
  const study = await scope();
  await approve(study, { runs: 100 });
  const [samples, delays] = [SMOKE ? 1 : 10, []];
  for (let index = 0; index < samples; index++) {
    const taken = take(study).then((job) => [job, performance.now()]);
    await sleep(((index + 0.5) * 1000) / samples);
    const asked = performance.now();
    await queue(study);
    const [job, at] = await taken;
    delays.push(at - asked);
    await start(job);
    await send(job, chain(job, PASSING));
  }
  return mean(delays);
}

async function claims(plane) {
  const poll = async (study) => (await plane.claim(study)) ?? sleep(1000).then(() => poll(study));
  const wait = (study) => plane.claim(study, { wait_ms: 30_000 });
  const shared = { unit: "ms", baseline: await claimDelay(plane, poll), against: "a 1 s poll", atMost: 0.1 };
  row({ name: "From queue to claim", ours: await claimDelay(plane, wait), ...shared });

  // Their labels fit no run, and they were there first, so the runner that is timed wakes last.
  const fleet = SMOKE ? 20 : 500;
  let stopped = false;
  let failure = null;
  async function idle(index) {
    const { runner } = claimRequest([]);
    const request = () =>
      JSON.stringify(claimRequest([], { runner: { ...runner, id: `idle-${index}` }, wait_ms: 20_000 }));
    while (!stopped) await plane.runner.ask("/v1/jobs/claim", request());
  }
  for (let index = 0; index < fleet; index++) idle(index).catch((error) => (failure = error));
  while ((await plane.client.execute("select 1 from runners where id like 'idle-%'")).rows.length < fleet)
    await sleep(100);
  const cpuMs = () =>
    readFileSync(`/proc/${plane.pid}/stat`, "utf8")
      .split(" ")
      .slice(13, 15)
      .reduce((sum, ticks) => sum + ticks * 10, 0);
  const [before, span] = [cpuMs(), SMOKE ? 1000 : 20_000];
  await sleep(span);
  row({
    name: `Holding ${fleet} idle runners`,
    unit: "ms of CPU a second",
    ours: perSecond(cpuMs() - before, span),
    baseline: 1000,
    against: "one core",
  });
  row({ name: `From queue to claim, behind ${fleet} idle runners`, ours: await claimDelay(plane, wait), ...shared });
  stopped = true;
  if (failure) throw failure;
}

async function growth(small, large) {
  const sizes = SMOKE ? [100, 1000] : [10_000, 100_000];
  await multiply(small, sizes[0]);
  await multiply(large, sizes[1]);
  const reading = (path) => async (plane, size) => {
    const began = performance.now();
    await plane.viewer.ask(path(Math.floor(Math.random() * size)));
    return performance.now() - began;
  };
  const measures = {
    async Claim(plane) {
      const { runs_on } = await plane.queued();
      const began = performance.now();
      await plane.runner.ask("/v1/jobs/claim", JSON.stringify(claimRequest(runs_on)));
      return performance.now() - began;
    },
    "List runs": reading(() => "/v1/runs"),
    "List studies": reading(() => "/v1/studies"),
    Report: reading((any) => `/v1/studies/st_${Math.floor(any / 10)}/report`),
  };
  for (const [name, measure] of Object.entries(measures)) {
    const [few, many] = [[], []];
    for (let round = 0; round < (SMOKE ? 2 : 200); round++) {
      few.push(await measure(small, sizes[0]));
      many.push(await measure(large, sizes[1]));
    }
    const [against, at] = sizes.map((size) => `at ${size.toLocaleString("en-US")} runs`);
    row({ name: `${name}, ${at}`, unit: "ms", ours: median(many), baseline: median(few), against, atMost: 1.5 });
  }
}

await withPlane(async (plane) => {
  for (const size of [20, 500]) await ingest(plane, size);
  await reportFetch(plane);
  await claims(plane);
});
await withPlane((small) => withPlane((large) => growth(small, large)));
