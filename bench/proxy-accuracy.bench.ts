// How closely a fault does what it was told. Sender and receiver are in this process, so they share one clock.
import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { SMOKE } from "./harness.ts";
import { compare, dial, FAULTY, measure, serve } from "./proxy/peers.ts";

const SECONDS = SMOKE ? 1 : 4;
const WARM_UP_SECONDS = SMOKE ? 1 : 3;
const MESSAGES_A_SECOND = 2000;

let accepted = (_socket) => {};
const origin = await serve((socket) => accepted(socket));

/** Both ends of one connection through the proxy. */
async function pair(port, options = {}) {
  const sender = new Promise((resolve) => {
    accepted = resolve;
  });
  return { receiver: await dial(port, options), sender: await sender };
}

/**
 * Each message is the time at which it was sent. A sender that sleeps takes no core from the proxy, but wakes once a
 * millisecond at best, and so sends its messages in pairs. One that spins sends each alone.
 */
const latencyError =
  (latency, connections, pause = () => sleep(1)) =>
  async (peer) => {
    await peer.addToxic("latency", { latency });
    const errors = [];
    const pairs = [];
    const callback = (size, buffer) => {
      const now = performance.now();
      for (let at = 0; at < size; at += 8) errors.push(Math.abs(now - buffer.readDoubleLE(at) - latency));
    };
    const onread = { buffer: Buffer.alloc(65_536), callback };
    while (pairs.length < connections) pairs.push(await pair(peer.port, { onread }));
    const total = (WARM_UP_SECONDS + SECONDS) * MESSAGES_A_SECOND;
    const started = performance.now();
    for (let sent = 0; sent < total; sent++) {
      while (performance.now() < started + (sent * 1000) / MESSAGES_A_SECOND) await pause();
      pairs[sent % connections].sender.write(new Uint8Array(Float64Array.of(performance.now()).buffer));
    }
    while (errors.length < total) await sleep(10);
    for (const { receiver } of pairs) receiver.destroy();
    const judged = errors.slice(WARM_UP_SECONDS * MESSAGES_A_SECOND).sort((a, b) => a - b);
    return { p99: judged[Math.floor(judged.length * 0.99)] };
  };

for (const [spacing, pause] of [
  ["evenly spaced", setImmediate],
  ["in pairs", undefined],
]) {
  const long = await measure(FAULTY, origin.port, latencyError(1000, 1, pause));
  compare(`1 s of latency at 2,000 messages a second, ${spacing}, p99 error`, "ms", long("p99"), { atMost: 0.01 });
}
const short = await measure(FAULTY, origin.port, latencyError(10, 500));
compare("10 ms of latency on 500 connections, p99 error", "ms", short("p99"), { atMost: 1 });

const shaping = (kilobytes) => async (peer) => {
  await peer.addToxic("bandwidth", { rate: kilobytes });
  const arrivals = [];
  const onread = { buffer: Buffer.alloc(2 ** 20), callback: (size) => void arrivals.push([performance.now(), size]) };
  const { receiver, sender } = await pair(peer.port, { onread });
  const second = Buffer.alloc(kilobytes * 1000);
  for (let queued = 0; queued < SECONDS + 2; queued++) sender.write(second);
  await sleep(500);
  arrivals.length = 0;
  await sleep(SECONDS * 1000);
  receiver.destroy();
  sender.destroy();
  const gaps = arrivals.slice(1).map(([time], at) => time - arrivals[at][0]);
  const bytes = arrivals.slice(1).reduce((sum, [, size]) => sum + size, 0);
  const rate = bytes / (arrivals.at(-1)[0] - arrivals[0][0]);
  return { gap: gaps.reduce((a, b) => Math.max(a, b)), error: Math.abs(rate / kilobytes - 1) * 100 };
};

const slow = await measure(FAULTY, origin.port, shaping(10));
compare("Bandwidth of 10 KB/s, longest gap", "ms", slow("gap"), { atMost: 0.1 });
const fast = (await measure(FAULTY, origin.port, shaping(100_000)))("error");
// The target is an error under 1%, whatever Toxiproxy's is.
compare("Bandwidth of 100 MB/s, rate error", "%", fast, { atMost: Number((1 / fast.Toxiproxy).toPrecision(2)) });
