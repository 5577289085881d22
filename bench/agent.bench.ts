// Agent studies: the cost of a repetition, the gain from running them at once, and the delay of a streamed event.
// Needs bubblewrap, git and Podman.
import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { IMAGE, importImage } from "../test/agent/image.ts";
import { CLI, median, race, row, SMOKE } from "./harness.ts";

const base = mkdtempSync(join(tmpdir(), "shakedown-bench-"));
const GAP_MS = 20;

// A model that takes its time, or streams events that say when they were sent.
const model = createServer(async (request, response) => {
  request.resume();
  if (!request.url.includes("stream")) return setTimeout(SMOKE ? 10 : 2000).then(() => response.end("{}"));
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (let sent = 0; sent < (SMOKE ? 3 : 100); sent++) {
    await setTimeout(GAP_MS);
    response.write(`event: ping\ndata: {"sent":${process.hrtime.bigint() / 1000n}}\n\n`);
  }
  response.end();
});
await once(model.listen(0, "127.0.0.1"), "listening");
const url = `http://127.0.0.1:${model.address().port}`;
const env = {
  ...process.env,
  ...importImage(join(base, "podman")),
  SHAKEDOWN_HOME: join(base, "home"),
  SHAKEDOWN_SERVER: "",
  ANTHROPIC_BASE_URL: url,
  ANTHROPIC_API_KEY: "",
  ANTHROPIC_AUTH_TOKEN: "",
};
const output = (program, args, cwd) =>
  new Promise((resolve) => execFile(program, args, { cwd, env }, (_, stdout) => resolve(stdout)));

function repository(name, count) {
  const dir = join(base, name);
  for (let file = 0; file < count; file++) {
    mkdirSync(join(dir, `src/${file % 250}`), { recursive: true });
    writeFileSync(join(dir, `src/${file % 250}/${file}.js`), `export const value = ${file};\n`.repeat(80));
  }
  const script =
    "git init -q && git add -A && git -c user.name=author -c user.email=author@example.com commit -qm files";
  execFileSync("sh", ["-c", script], { cwd: dir });
  return dir;
}

async function study(dir, settings, ...flags) {
  const file = { name: "bench", verify: "test -d src", abort: { cost_usd_above: 100 }, ...settings };
  const rest = { faults: { id: "llm.latency", delay_s: 0.001 }, probes: { id: "task_success", weight: 1 } };
  writeFileSync(join(base, "study.json"), JSON.stringify({ ...file, ...rest }));
  const report = JSON.parse(
    await output(process.execPath, [CLI, "run", join(base, "study.json"), "--output", "agent", ...flags], dir),
  );
  if (report.repetitions?.filter((each) => each.verify_exit_code === 0).length !== 2 * settings.repeat)
    throw new Error(report.verdict);
  return report;
}

async function setUpAndTearDown() {
  const dir = repository("large", SMOKE ? 50 : 5000);
  /** From one repetition's start to the next one's: its workspace, proxies, two sandboxes, diff and events. */
  async function period(...flags) {
    const events = join(base, `events${flags.length}.jsonl`);
    const settings = { agent: "echo >> src/0/0.js; touch new", repeat: SMOKE ? 1 : 6, parallel: 1 };
    await study(dir, settings, "--events-file", events, ...flags);
    const all = readFileSync(events, "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    const starts = all.filter(({ type }) => type === "agent.started").map(({ at }) => at);
    return median(starts.slice(1).map((at, index) => at - starts[index]));
  }
  let trees = 0;
  const { peer } = await race({
    peer() {
      const tree = join(base, `tree-${trees++}`);
      execFileSync("git", ["worktree", "add", "-q", "--detach", tree], { cwd: dir });
      const limits = ["--ulimit=nofile=4096:4096", "--ulimit=nproc=4096:4096", "--network=none"];
      execFileSync("podman", ["run", "--rm", ...limits, `--volume=${tree}:/workspace`, IMAGE, "/bin/sh", "-c", ":"], {
        env,
      });
    },
  });
  const common = { unit: "ms", baseline: peer, against: "`git worktree add` and one Podman start" };
  row({ name: "An agent's repetition on 5,000 files, workspace reused", ours: await period(), ...common, atMost: 0.5 });
  row({ name: "The same with a new copy, as for each parallel slot's first", ours: await period("--keep"), ...common });
}

const dir = repository("small", 10);
const BODY = '{"model":"claude-sonnet-4-5","max_tokens":9,"stream":true}';

async function inParallel() {
  const waiting = { agent: `curl -s $ANTHROPIC_BASE_URL/v1/messages -d '${BODY}'`, repeat: SMOKE ? 1 : 10 };
  const times = await race(
    { usual: () => study(dir, waiting), serial: () => study(dir, { ...waiting, parallel: 1 }) },
    1,
  );
  row({
    name: "10 + 10 repetitions of an agent that waits 2 s",
    unit: "ms",
    ours: times.usual,
    baseline: times.serial,
    against: "`parallel: 1`",
    atMost: 0.333,
  });
}

async function streaming() {
  const client = `const lags = [];
    require("http").request(process.env.ANTHROPIC_BASE_URL + "/v1/messages?stream", { method: "POST" }, (reply) => reply
      .on("data", (text) => { for (const sent of String(text).match(/[0-9]+/g)) lags.push(Number(process.hrtime.bigint() / 1000n) - sent); })
      .on("end", () => console.log(JSON.stringify(lags)))).end(JSON.stringify(${BODY}));`;
  const lag = (stdout) => median(JSON.parse(stdout)) / 1000;
  const ours = lag((await study(dir, { agent: `node -e '${client}'`, repeat: 1 })).repetitions[0].stdout);
  const name = "Delay of a streamed event, into the sandbox";
  row({
    name,
    unit: "ms",
    ours,
    baseline: lag(await output(process.execPath, ["-e", client], dir)),
    against: "no proxy",
  });
  row({ name, unit: "ms", ours, baseline: GAP_MS, against: "the gap to the next event", atMost: 0.25 });
}

try {
  await setUpAndTearDown();
  await inParallel();
  await streaming();
} finally {
  model.close().closeAllConnections();
  rmSync(base, { recursive: true, force: true, maxRetries: 5 });
}
