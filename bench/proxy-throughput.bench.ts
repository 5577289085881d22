// What the proxy costs while no fault is on: bulk transfers and small requests.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { SMOKE } from "./harness.ts";
import { ALL, compare, cost, DIRECT, dial, measure, serve } from "./proxy/peers.ts";

const BLOCK = Buffer.alloc(2 ** 20, "x");
const BLOCKS = SMOKE ? 300 : 1500;
const REQUESTS = SMOKE ? 20_000 : 100_000;
const CONNECTIONS = 50;

async function pour(socket) {
  for (let sent = 0; sent < BLOCKS; sent++) if (!socket.write(BLOCK)) await once(socket, "drain");
}

// Each byte from the client asks for all the blocks.
const source = await serve((socket) => socket.on("data", () => pour(socket)));

async function downloader(port) {
  let left = 0;
  const callback = (size) => {
    left -= size;
    if (left === 0) socket.emit("arrived");
  };
  const socket = await dial(port, { onread: { buffer: Buffer.alloc(BLOCK.length), callback } });
  const transfer = () => {
    left = BLOCKS * BLOCK.length;
    socket.write("?");
    return once(socket, "arrived");
  };
  return { socket, transfer };
}

const SINK = fileURLToPath(new URL("proxy/sink.mjs", import.meta.url));
const handOver = (socket) => {
  spawn(process.execPath, [SINK, `${BLOCKS * BLOCK.length}`], { stdio: [socket, "ignore", "inherit"] });
  socket.destroy();
};
const sink = await serve(handOver, { pauseOnConnect: true });

async function uploader(port) {
  const socket = await dial(port);
  return { socket, transfer: () => Promise.all([pour(socket), once(socket, "data")]) };
}

/** The first transfer is warm-up. */
const bulk = (open) => async (peer) => {
  const { socket, transfer } = await open(peer.port);
  await transfer();
  const { seconds, cpu } = await cost(peer, transfer);
  socket.destroy();
  const gigabytes = (BLOCKS * BLOCK.length) / 1e9;
  return { rate: gigabytes / seconds, cpu: cpu / gigabytes };
};

const down = await measure([...ALL, DIRECT], source.port, bulk(downloader));
compare("Bulk download", "GB/s", down("rate"), { atLeast: 2.5 });
compare("Bulk download, CPU per GB", "s", down("cpu"), { atMost: 0.3 });
const up = await measure([...ALL, DIRECT], sink.port, bulk(uploader));
compare("Bulk upload", "GB/s", up("rate"), { atLeast: 1 });
compare("Bulk upload, CPU per GB", "s", up("cpu"), { atMost: 1 });

const REQUEST = Buffer.from("GET /items/42 HTTP/1.1\r\nHost: shop\r\nUser-Agent: bench\r\nAccept: */*\r\n\r\n");
const RESPONSE = Buffer.from(
  `HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 100\r\n\r\n${"x".repeat(100)}`,
);
const origin = await serve((socket) => socket.on("data", () => socket.write(RESPONSE)));

/** One request at a time on one kept-alive connection. */
async function converse(port, count) {
  let left = count;
  const callback = () => void (--left > 0 ? socket.write(REQUEST) : socket.destroy());
  const socket = await dial(port, { onread: { buffer: Buffer.alloc(RESPONSE.length), callback } });
  socket.write(REQUEST);
  await once(socket, "close");
  if (left > 0) throw new Error("A connection closed early.");
}

for (const protocol of ["tcp", "http"]) {
  const ask = (port, total) =>
    Promise.all(Array.from({ length: CONNECTIONS }, () => converse(port, total / CONNECTIONS)));
  const job = async (peer) => {
    await ask(peer.port, REQUESTS / 2);
    return { each: ((await cost(peer, () => ask(peer.port, REQUESTS))).cpu / REQUESTS) * 1e6 };
  };
  const small = await measure(ALL, origin.port, job, { protocol });
  compare(`Small kept-alive requests, ${protocol.toUpperCase()} mode, CPU each`, "µs", small("each"), { atMost: 1 });
}
