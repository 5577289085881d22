// CPU per request at 5,000 a second against k6 (from $K6, else PATH), and peak memory over a ten times longer run.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { buildSync } from "esbuild";
import { findProgram } from "../scripts/programs.mjs";
import { median, row, SMOKE } from "./harness.ts";

const [RATE, SECONDS, ROUNDS] = SMOKE ? [5000, 2, 1] : [5000, 8, 3];

const TARGET = `
  const server = require("node:http").createServer((_, reply) => reply.end('{"ok":true}'));
  server.listen(0, "127.0.0.1", () => console.log(server.address().port));`;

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

/** The CPU of the whole process, start-up included, as the shell accounts for it. */
async function measure(...command) {
  const { stdout } = await promisify(execFile)("bash", ["-c", '"$@" && times', "bash", ...command]);
  const [result, , children] = stdout.trim().split("\n");
  const times = [...children.matchAll(/(\d+)m([\d.]+)s/g)].map(([, m, s]) => 60 * Number(m) + Number(s));
  const { served, peakMb } = JSON.parse(result);
  if (!SMOKE && served < 0.9 * RATE * SECONDS) throw new Error(`${command[0]} had only ${served} requests served.`);
  return { micros: ((times[0] + times[1]) * 1e6) / served, peakMb };
}

const k6 = process.env.K6 || findProgram("k6");
if (!k6) throw new Error("k6 was not found. Put it on PATH, or set K6 to its path; conda-forge has it.");

const folder = mkdtempSync(join(tmpdir(), "shakedown-bench-"));
const target = spawn(process.execPath, ["-e", TARGET], { stdio: ["ignore", "pipe", "inherit"] });
try {
  const url = `http://127.0.0.1:${String(await once(target.stdout, "data")).trim()}/`;
  const [ourScript, theirScript] = [join(folder, "ours.cjs"), join(folder, "k6.js")];
  const stdin = { contents: OURS, resolveDir: fileURLToPath(new URL(".", import.meta.url)) };
  buildSync({ stdin, outfile: ourScript, bundle: true, platform: "node" });
  writeFileSync(theirScript, theirs(url));

  const [ours, peer] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    ours.push(await measure(process.execPath, ourScript, url, `${SECONDS}`));
    peer.push(await measure(k6, "run", "--quiet", "--no-usage-report", "--address=", theirScript));
  }
  const long = await measure(process.execPath, ourScript, url, `${10 * SECONDS}`);
  const middle = (runs, key) => median(runs.map((run) => run[key]));
  row({
    name: `CPU per request at ${RATE} a second, start-up included`,
    unit: "µs",
    ours: middle(ours, "micros"),
    baseline: middle(peer, "micros"),
    against: "k6",
    atMost: 0.5,
  });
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
