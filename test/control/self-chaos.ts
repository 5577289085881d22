// Chaos on ourselves: runs pass through our own proxy and a relay that repeats requests, while either side is killed.
import { mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { verifyBundle } from "../../app/core/bundle.ts";
import { NetworkFault } from "../../app/core/faults/index.ts";
import { DEAD_MAN_MS, LEASE_MS } from "../../app/core/protocol.ts";
import { seeded } from "../../app/core/random.ts";
import { openFile } from "../../app/store/file.ts";
import { startProxy } from "../../runner-agent/proxy/index.ts";
import { launch } from "../support/cli.ts";
import { ADMIN_TOKEN, roles, served } from "../support/team.ts";
import { markedStudy } from "./marked-study.ts";
import { startRelay } from "./relay.ts";
import { steps } from "./wire.ts";

const FAULTS = [
  { type: "latency", delay: "150ms", jitter: "150ms", direction: "both", probability: 0.3 },
  { type: "reset", probability: 0.1 },
  { type: "lost_reply", probability: 0.1 },
];
/** A lease is ended by hand after this much silence, which saves a minute's wait and only makes the test harsher. */
const SILENCE_MS = 8_000;

/** Resolves to the promises that were `broken`, and to what the runs were put through. */
export async function selfChaos({ seed, runs: count, killEveryMs }) {
  const folder = mkdtempSync(join(tmpdir(), "shakedown-chaos-"));
  const database = join(folder, "server.db");
  const serve = () =>
    launch(["serve", "--port", "0", "--database", database], { env: { SHAKEDOWN_ADMIN_TOKEN: ADMIN_TOKEN } });
  const sides = [serve()];
  // A new port each time, as another program may take the old one while the server is down.
  let url = await served(sides[0]);
  const as = await roles("", (path, init) => fetch(url + path, init));
  const step = steps({ as });
  const { $client } = await openFile(`file:${database}`);
  const sql = async (text, ...args) => (await $client.execute({ sql: text, args })).rows;

  const tally = { kills: 0, repeats: 0, longestFaultMs: 0 };
  const acknowledged = new Map();
  const repeat = seeded(seed, "repeats");
  const relay = await startRelay(
    () => url,
    async ({ route, path, body }, forward) => {
      // A twin either races its original or comes well after it.
      if (repeat() < 0.2)
        sleep(repeat() < 0.5 ? 0 : 1000)
          .then(() => ++tally.repeats && forward())
          .catch(() => {});
      const reply = await forward();
      const stored = route === "events" ? body.events.filter(({ seq }) => seq <= reply.json.acknowledged) : [];
      for (const { hash } of stored) acknowledged.set(`${path.split("/")[3]} ${hash}`, 0);
      return reply;
    },
  );
  const proxy = await startProxy({ name: "api", protocol: "http", upstream: new URL(relay.url).host });
  const arm = (fault) => proxy.arm(NetworkFault.parse(fault), { seed, stream: fault.type, deadlineMs: Infinity });
  const armed = await Promise.all(FAULTS.map(arm));
  const runnerEnv = { SHAKEDOWN_SERVER: `http://${proxy.address}`, SHAKEDOWN_TOKEN: as.runner.token, TMPDIR: folder };
  const runner = (side) =>
    launch(["runner", "--sandbox", "none", "--jobs", "3"], {
      env: { ...runnerEnv, SHAKEDOWN_HOME: join(folder, `runner-${side}`) },
    });

  const runs = [];
  const watch = setInterval(() => {
    for (const run of runs) {
      run.onSince = run.isOn() ? (run.onSince ?? performance.now()) : undefined;
      if (run.onSince) tally.longestFaultMs = Math.max(tally.longestFaultMs, performance.now() - run.onSince);
    }
  }, 100);

  try {
    for (let index = 0; index < count; index++) {
      const study = markedStudy(folder, `run-${index}`, { seconds: 0.5, fragile: index % 2 === 1 });
      runs.push({ ...study, run_id: (await step.queued(study.file)).run_id });
    }
    sides.push(runner(1), runner(2));
    const random = seeded(seed, "kills");
    const left = async (where) => (await sql(`select 1 from runs where finished_at is null and ${where}`)).length;
    for (let before = count; (await left("1")) > 0; ) {
      await sleep(killEveryMs * 2 * random());
      const dead = sides.find(({ child }) => child.exitCode !== null);
      if (dead) throw new Error(`A side ended by itself: ${dead.output.stderr}`);
      await sql("update runs set lease_until = 1 where lease_until < ?", Date.now() + LEASE_MS - SILENCE_MS);
      // Only once another run has started, so that a slow machine still gets through them.
      const waiting = await left("started_at is null");
      if (waiting === before) continue;
      before = waiting;
      const side = tally.kills++ === 0 ? 1 : Math.floor(random() * sides.length);
      await sides[side].stop("SIGKILL");
      sides[side] = side === 0 ? serve() : runner(side);
      if (side === 0) url = await served(sides[0]);
    }
    for (const deadline = Date.now() + DEAD_MAN_MS; runs.some((run) => run.isOn()) && Date.now() < deadline; )
      await sleep(100);

    const broken = tally.longestFaultMs > DEAD_MAN_MS ? ["a fault outlived the dead-man limit"] : [];
    const outcomes = {};
    for (const run of runs) {
      const bundle = await step.get(`/runs/${run.run_id}/bundle`);
      const { outcome } = bundle.report;
      outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
      if (outcome === "error") broken.push(`${run.run_id}: ${bundle.report.verdict}`);
      await verifyBundle(bundle).catch(({ message }) => broken.push(`${run.run_id}: ${message}`));
      if (run.isOn()) broken.push(`${run.run_id} left its fault on`);
      if (run.timesArmed() > 1) broken.push(`${run.run_id} started twice`);
      if (outcome === "passed" && (run.fragile || run.timesArmed() === 0)) broken.push(`${run.run_id} passed falsely`);
    }
    const kept = (table) => `select run_id || ' ' || (body ->> 'hash') as key from ${table}`;
    for (const { key } of await sql(`${kept("events")} union all ${kept("late_events")}`)) {
      if (acknowledged.has(key)) acknowledged.set(key, acknowledged.get(key) + 1);
    }
    for (const [key, times] of acknowledged) if (times !== 1) broken.push(`the event ${key} is stored ${times} times`);
    const hits = await Promise.all(armed.map((fault) => fault.hits()));
    return { broken, outcomes, ...tally, hits: hits.reduce((sum, each) => sum + each), events: acknowledged.size };
  } finally {
    clearInterval(watch);
    await Promise.all(armed.map((fault) => fault.lift()));
    for (const side of sides.reverse()) await side.stop();
    await proxy.close();
    relay.close();
    $client.close();
    // A killed runner's watchdog may still be writing there. Unlike `rmSync`, `rm` lists the folder again at each try.
    await rm(folder, { recursive: true, force: true, maxRetries: 10 });
  }
}
