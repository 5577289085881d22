// A service that fetches API_URL for each request, or else asks RESOLVER over UDP, up to TRIES times.
import { createSocket } from "node:dgram";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";

const { PORT, API_URL, RESOLVER, TRIES = 1, RETRY_AFTER = 2000 } = process.env;
const waiting = new Map();
const socket = createSocket("udp4", (id) => waiting.get(String(id))?.(200));

async function lookUp() {
  const id = String(waiting.size);
  const answer = new Promise((resolve) => waiting.set(id, resolve));
  for (let tries = 0; tries < Number(TRIES); tries++) {
    socket.send(id, Number(RESOLVER), "127.0.0.1");
    if (await Promise.race([answer, sleep(Number(RETRY_AFTER))])) return 200;
  }
  return 504;
}

async function call() {
  const reply = await fetch(API_URL);
  await reply.text();
  return reply.status;
}

createServer(async (_, reply) => reply.writeHead(await (API_URL ? call() : lookUp()).catch(() => 502)).end()).listen(
  PORT,
  "127.0.0.1",
);
