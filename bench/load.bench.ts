// CPU per request at 5,000 a second against k6 (from $K6, else PATH), and peak memory over a ten times longer run.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { findProgram } from "../scripts/programs.mjs";
import { cpuSeconds, median, row, SMOKE } from "./harness.ts";

const [RATE, SECONDS, ROUNDS] = SMOKE ? [5000, 3, 1] : [5000, 8, 3];

// It answers each message with how many requests it has served.
const TARGET = `
  let served = 0;
  const server = require("node:http").createServer((_, reply) => reply.end('{"ok":true}', () => served++));
  server.listen({ port: 0, host: "127.0.0.1", backlog: 8192 }, () => process.send(server.address().port));
  process.on("message", () => process.send(served));`;

// Each sample is serialised, as the runner does, so that its cost is counted.
const OURS = `
  import { startLoad } from "../runner-agent/load/load.ts";
  const [url, seconds] = process.argv.slice(2);
  const onSample = (sample) => JSON.stringify(sample);
  const load = startLoad({ requests: [{ url }], rate: ${RATE}, timeoutMs: 1000, seed: 1, onSample });
  setTimeout(load.stop, seconds * 1000);
  load.current.done.then(({ requests, failures }) => {
    console.log(JSON.stringify({ served: requests - failures, peakMb: process.resourceUsage().maxRSS / 1024 }));
  });`;

const theirs = (url) => `
  import http from "k6/http";
  const load = { executor: "constant-arrival-rate", rate: ${RATE}, duration: "${SECONDS}s", preAllocatedVUs: 100 };
  export const options = { discardResponseBodies: true, scenarios: { load } };
  export default function () { http.get("${url}"); }
  export const handleSummary = ({ metrics }) => ({
    stdout: JSON.stringify({ served: metrics.http_req_failed.values.fails }) + "\\n",
  });`;

/** The CPU of all of a generator's threads for each request served: from its start, and over the middle of its run. */
async function measure(seconds, program, ...args) {
  const read = async () => {
    target.send("count");
    const [served] = await once(target, "message");
    return { served, micros: child ? cpuSeconds(child.pid) * 1e6 : 0 };
  };
  let child = null;
  const before = await read();
  child = spawn(program, args, { stdio: ["ignore", "pipe", "inherit"] });
  const output = text(child.stdout);
  while ((await read()).served === before.served) await sleep(20);
  await sleep(seconds * 400);
  const warm = await read();
  await sleep(seconds * 500);
  const late = await read();
  const { served, peakMb } = JSON.parse(await output);
  if (!SMOKE && served < 0.9 * RATE * seconds) throw new Error(`${program} had only ${served} requests served.`);
  const since = (start) => (late.micros - start.micros) / (late.served - start.served);
  return { whole: since(before), steady: since(warm), peakMb };
}

const k6 = process.env.K6 || findProgram("k6");
if (!k6) throw new Error("k6 was not found. Put it on PATH, or set K6 to its path; conda-forge has it.");

const folder = mkdtempSync(join(tmpdir(), "shakedown-bench-"));
const target = spawn(process.execPath, ["-e", TARGET], { stdio: ["ignore", "inherit", "inherit", "ipc"] });
try {
  const url = `http://127.0.0.1:${(await once(target, "message"))[0]}/`;
  const [ourScript, theirScript] = [join(folder, "ours.cjs"), join(folder, "k6.js")];
  const stdin = { contents: OURS, resolveDir: fileURLToPath(new URL(".", import.meta.url)) };
  buildSync({ stdin, outfile: ourScript, bundle: true, platform: "node" });
  writeFileSync(theirScript, theirs(url));

  const [ours, peer] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    ours.push(await measure(SECONDS, process.execPath, ourScript, url, `${SECONDS}`));
    peer.push(await measure(SECONDS, k6, "run", "--quiet", "--no-usage-report", "--address=", theirScript));
  }
  const long = await measure(10 * SECONDS, process.execPath, ourScript, url, `${10 * SECONDS}`);
  const middle = (runs, key) => median(runs.map((run) => run[key]));
  const cpu = (key) => ({ unit: "µs", ours: middle(ours, key), baseline: middle(peer, key), against: "k6" });
  row({ name: `CPU per request at ${RATE} a second`, ...cpu("steady"), atMost: 0.5 });
  row({ name: `The same over ${SECONDS} s, start-up included`, ...cpu("whole"), atMost: 0.5 });
  row({
    name: `Peak memory over ${10 * SECONDS} s`,
    unit: "MB",
    ours: long.peakMb,
    baseline: middle(ours, "peakMb"),
    against: `over ${SECONDS} s`,
    atMost: 1.15,
  });
} finally {
  target.kill();
  rmSync(folder, { recursive: true });
}
