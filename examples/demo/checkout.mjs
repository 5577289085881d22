// A checkout that asks a cache for prices. With CACHE_TIMEOUT_MS it gives up on the cache in time, and uses the list price.
import { createServer } from "node:http";
import { connect } from "node:net";
import { createInterface } from "node:readline";

const { PORT, CACHE_PORT, CACHE_TIMEOUT_MS } = process.env;
const LIST_PRICE = 500;

// The cache answers in order, so the oldest question gets the next line.
const waiting = [];
const cache = connect({ host: "127.0.0.1", port: CACHE_PORT, noDelay: true });
createInterface({ input: cache }).on("line", (price) => waiting.shift()(Number(price)));

function priceOf(item) {
  return new Promise((resolve) => {
    waiting.push(resolve);
    cache.write(`${item}\n`);
    if (CACHE_TIMEOUT_MS) setTimeout(resolve, Number(CACHE_TIMEOUT_MS), LIST_PRICE);
  });
}

createServer(async (request, reply) => {
  if (request.url === "/health") return reply.end("ok");
  reply.end(JSON.stringify({ item: "book", price: await priceOf("book") }));
}).listen(PORT, "127.0.0.1");
