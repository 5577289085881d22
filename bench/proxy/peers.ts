// Ours, Toxiproxy and HAProxy, each a process of its own in front of one upstream.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { findProgram } from "../../scripts/programs.mjs";
import { CLI, cpuSeconds, median, row, SMOKE } from "../harness.ts";

const { TOXIPROXY_SERVER } = process.env;
const HAPROXY = findProgram("haproxy");
if (!TOXIPROXY_SERVER) console.error("Set TOXIPROXY_SERVER to a toxiproxy-server binary to compare with it.");
if (!HAPROXY) console.error("Install haproxy to compare with it.");

/** Those that can inject faults, and all. */
export const FAULTY = ["ours", ...(TOXIPROXY_SERVER ? ["Toxiproxy"] : [])];
export const ALL = [...FAULTY, ...(HAPROXY ? ["HAProxy"] : [])];

export async function serve(onSocket, options = {}) {
  const server = createServer({ noDelay: true, ...options }, (socket) => onSocket(socket.on("error", () => {})));
  await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 8192 }).unref(), "listening");
  return { server, port: server.address().port };
}

export async function sparePort() {
  const { server, port } = await serve(() => {});
  await once(server.close(), "close");
  return port;
}

export async function dial(port, options = {}) {
  const socket = connect({ host: "127.0.0.1", port, noDelay: true, ...options });
  await once(socket, "connect");
  return socket.on("error", () => {});
}

/** Starts a program, and resolves once it listens on `port`. */
export async function launch(program, args, port, env = {}) {
  const child = spawn(program, args, { stdio: "ignore", env: { ...process.env, ...env } });
  const kill = () => child.kill("SIGKILL");
  process.on("exit", kill);
  const hex = `:${port.toString(16).toUpperCase().padStart(4, "0")} 00000000:0000 0A`;
  while (!readFileSync("/proc/net/tcp", "utf8").includes(hex)) {
    if (child.exitCode !== null) throw new Error(`${program} exited with ${child.exitCode}.`);
    await sleep(50);
  }
  const stop = async () => {
    process.off("exit", kill);
    if (kill()) await once(child, "exit");
  };
  return { pid: child.pid, stop };
}

const haproxyConfig = (protocol, port, upstream) => `global
  maxconn 8000
defaults
  mode ${protocol}
  timeout connect 10s
  timeout client 5m
  timeout server 5m
listen bench
  bind 127.0.0.1:${port}
  server origin 127.0.0.1:${upstream}
`;

/** Stands in for a proxy, to show how fast the driver is by itself. A rate near that one measures the driver. */
export const DIRECT = "no proxy";

async function start(name, upstream, protocol) {
  if (name === DIRECT) return { port: upstream, stop() {}, cpuSeconds: () => Number.NaN };
  const [port, apiPort] = [await sparePort(), await sparePort()];
  const folder = mkdtempSync(join(tmpdir(), "shakedown-bench-"));
  const config = join(folder, "config");
  const proxies = [{ name: "bench", listen: `127.0.0.1:${port}`, upstream: `127.0.0.1:${upstream}`, protocol }];
  writeFileSync(config, name === "HAProxy" ? haproxyConfig(protocol, port, upstream) : JSON.stringify(proxies));
  const flags = ["--host", "127.0.0.1", "--port", `${apiPort}`, "--config", config];
  const { pid, stop } = await {
    ours: () => launch(process.execPath, [CLI, "proxy", ...flags], apiPort),
    // By default it logs every connection, which would be held against it.
    Toxiproxy: () => launch(TOXIPROXY_SERVER, flags, apiPort, { LOG_LEVEL: "fatal" }),
    HAProxy: () => launch(HAPROXY, ["-db", "-f", config], port),
  }[name]();
  rmSync(folder, { recursive: true });

  const api = async (method, path, body = undefined, signal = undefined) => {
    const call = request({ host: "127.0.0.1", port: apiPort, method, path: `/proxies/bench${path}`, signal });
    const [response] = await once(call.end(body && JSON.stringify(body)), "response");
    await once(response.resume(), "end");
    if (response.statusCode >= 300) throw new Error(`${name} answered ${method} ${path} with ${response.statusCode}.`);
  };
  return {
    port,
    stop,
    addToxic: (type, attributes) => api("POST", "/toxics", { name: type, type, attributes }),
    removeToxic: (type, signal = undefined) => api("DELETE", `/toxics/${type}`, undefined, signal),
    cpuSeconds: () => cpuSeconds(pid),
    megabytes: () => Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1000,
  };
}

/** Runs `job` on a fresh process of each peer, in turns, and gives the median of each figure that it returns. */
export async function measure(names, upstream, job, { protocol = "tcp", rounds = 3 } = {}) {
  const results = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = 0; round < (SMOKE ? 1 : rounds); round++) {
    for (const name of names) {
      const peer = await start(name, upstream, protocol);
      try {
        results[name].push(await job(peer));
      } finally {
        await peer.stop();
      }
    }
  }
  return (figure) => Object.fromEntries(names.map((name) => [name, median(results[name].map((all) => all[figure]))]));
}

/** A row for each peer. The target is against Toxiproxy. */
export function compare(name, unit, { ours, ...peers }, target = {}) {
  for (const [against, baseline] of Object.entries(peers)) {
    if (Number.isNaN(baseline)) continue;
    row({ name, unit, ours, baseline, against, ...(against === "Toxiproxy" ? target : {}) });
  }
}

/** Seconds of the clock, and of the peer's CPU, that `work` takes. */
export async function cost(peer, work) {
  const [started, cpu] = [performance.now(), peer.cpuSeconds()];
  await work();
  return { seconds: (performance.now() - started) / 1000, cpu: peer.cpuSeconds() - cpu };
}
