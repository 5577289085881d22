// Many connections: opening them, keeping them, and changing a fault under them.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { median, SMOKE } from "./harness.ts";
import { ALL, compare, cost, DIRECT, dial, FAULTY, launch, measure, serve, sparePort } from "./proxy/peers.ts";

const OPENED = SMOKE ? 2000 : 12_000;
const KEPT = SMOKE ? 500 : 5000;
const LIVE = SMOKE ? 200 : 2000;
const PATIENCE_MS = SMOKE ? 500 : 5000;

// Redis and its own load tool stand at the two ends, since a driver in Node would be slower than the proxies.
const redisPort = await sparePort();
const redis = await launch("redis-server", ["--bind", "127.0.0.1", "--port", `${redisPort}`, "--save", ""], redisPort);
const reconnect = (port, count) =>
  promisify(execFile)("redis-benchmark", `-h 127.0.0.1 -p ${port} -k 0 -c 32 -n ${count} -t ping_mbulk -q`.split(" "));
const opening = await measure([...ALL, DIRECT], redisPort, async (peer) => {
  // As long again as warm-up: Node compiles its own socket code over the first several thousand connections.
  await reconnect(peer.port, OPENED);
  const { seconds, cpu } = await cost(peer, () => reconnect(peer.port, OPENED));
  return { rate: OPENED / seconds, cpu: (cpu / OPENED) * 1e6 };
});
await redis.stop();
compare("New connections", "/s", opening("rate"), { atLeast: 1.5 });
compare("New connections, CPU each", "µs", opening("cpu"));

const echo = await serve((socket) => socket.pipe(socket));

/** Runs `work` while `count` connections, each of which has carried a message, are open. */
async function among(port, count, work) {
  const sockets = [];
  const open = async () => {
    const socket = await dial(port);
    sockets.push(socket);
    socket.write("ping");
    await once(socket, "data");
  };
  while (sockets.length < count) await Promise.all(Array.from({ length: 100 }, open));
  const result = await work();
  for (const socket of sockets) socket.resetAndDestroy();
  return result;
}

const kept = await measure(ALL, echo.port, (peer) => among(peer.port, KEPT, () => ({ size: peer.megabytes() })));
compare(`Memory at ${KEPT} connections`, "MB", kept("size"), { atMost: 0.5 });

async function timed(change) {
  const started = performance.now();
  await change();
  return performance.now() - started;
}

const changing = await measure(FAULTY, echo.port, (peer) =>
  among(peer.port, LIVE, async () => {
    const [adding, removing] = [[], []];
    for (let round = 0; round < 15; round++) {
      adding.push(await timed(() => peer.addToxic("latency", { latency: 100 })));
      removing.push(await timed(() => peer.removeToxic("latency")));
    }
    return { add: median(adding), remove: median(removing) };
  }),
);
compare(`Adding a fault under ${LIVE} connections`, "ms", changing("add"), { atMost: 0.2 });
compare(`Lifting a fault under ${LIVE} connections`, "ms", changing("remove"), { atMost: 0.2 });

const flood = await serve((socket) => socket.write(Buffer.alloc(100e6)));
const liftUnderStall = async (peer) => {
  await peer.addToxic("latency", { latency: 10 });
  const reader = (await dial(peer.port)).pause();
  await sleep(1000);
  const remove = await timed(() => peer.removeToxic("latency", AbortSignal.timeout(PATIENCE_MS)).catch(() => {}));
  reader.destroy();
  return { remove };
};
const stalled = await measure(FAULTY, flood.port, liftUnderStall, { rounds: 1 });
compare(`Lifting a fault under a stalled reader (given up after ${PATIENCE_MS} ms)`, "ms", stalled("remove"), {
  atMost: 0.2,
});
