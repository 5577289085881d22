// What the proxy costs while no fault is on: bulk transfers and small requests.
import { once } from "node:events";
import { SMOKE } from "./harness.ts";
import { ALL, compare, cost, dial, measure, serve } from "./proxy/peers.ts";

const BLOCK = Buffer.alloc(2 ** 20, "x");
const BLOCKS = SMOKE ? 300 : 2000;
const REQUESTS = SMOKE ? 20_000 : 200_000;
const CONNECTIONS = 50;

async function pour(socket, blocks) {
  for (let sent = 0; sent < blocks; sent++) if (!socket.write(BLOCK)) await once(socket, "drain");
}

// The client sends a count, and gets that many blocks.
const source = await serve((socket) => socket.on("data", (count) => pour(socket, Number(count))));
function download(port, blocks) {
  return new Promise((resolve) => {
    let left = blocks * BLOCK.length;
    const callback = (size) => {
      left -= size;
      if (left === 0) resolve(connected.then((socket) => socket.destroy()));
    };
    const connected = dial(port, { onread: { buffer: Buffer.alloc(BLOCK.length), callback } });
    connected.then((socket) => socket.write(`${blocks}`));
  });
}

let uploaded = (_size) => {};
const sink = await serve((socket) => socket.on("data", (bytes) => uploaded(bytes.length)));
async function upload(port, blocks) {
  const socket = await dial(port);
  let left = blocks * BLOCK.length;
  pour(socket, blocks);
  await new Promise((resolve) => {
    uploaded = (size) => {
      left -= size;
      if (left === 0) resolve(socket.destroy());
    };
  });
}

const bulk = (transfer) => async (peer) => {
  await transfer(peer.port, BLOCKS / 10);
  const { seconds, cpu } = await cost(peer, () => transfer(peer.port, BLOCKS));
  const gigabytes = (BLOCKS * BLOCK.length) / 1e9;
  return { rate: gigabytes / seconds, cpu: cpu / gigabytes };
};

const down = await measure(ALL, source.port, bulk(download));
compare("Bulk download", "GB/s", down("rate"), { atLeast: 2.5 });
compare("Bulk download, CPU per GB", "s", down("cpu"), { atMost: 0.3 });
const up = await measure(ALL, sink.port, bulk(upload));
compare("Bulk upload", "GB/s", up("rate"), { atLeast: 1 });
compare("Bulk upload, CPU per GB", "s", up("cpu"), { atMost: 1 });

const REQUEST = Buffer.from("GET /items/42 HTTP/1.1\r\nHost: shop\r\nUser-Agent: bench\r\nAccept: */*\r\n\r\n");
const RESPONSE = Buffer.from(
  `HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 100\r\n\r\n${"x".repeat(100)}`,
);
const origin = await serve((socket) => socket.on("data", () => socket.write(RESPONSE)));

/** One request at a time on one kept-alive connection. */
async function converse(port, count) {
  const socket = await dial(port);
  let left = count;
  socket.on("data", () => (--left > 0 ? socket.write(REQUEST) : socket.destroy())).write(REQUEST);
  await once(socket, "close");
  if (left > 0) throw new Error("A connection closed early.");
}

for (const protocol of ["tcp", "http"]) {
  const ask = (port, total) =>
    Promise.all(Array.from({ length: CONNECTIONS }, () => converse(port, total / CONNECTIONS)));
  const job = async (peer) => {
    await ask(peer.port, REQUESTS / 4);
    return { each: ((await cost(peer, () => ask(peer.port, REQUESTS))).cpu / REQUESTS) * 1e6 };
  };
  const small = await measure(ALL, origin.port, job, { protocol });
  compare(`Small kept-alive requests, ${protocol.toUpperCase()} mode, CPU each`, "µs", small("each"), { atMost: 1 });
}
