// A checkout that looks prices up in Redis. It gives up after CACHE_TIMEOUT_MS, and then sells at the list price.
import { createServer } from "node:http";
import { createClient } from "redis";

const { PORT, REDIS_URL, CACHE_TIMEOUT_MS } = process.env;
const LIST_PRICE = 500;

const redis = createClient({ url: REDIS_URL, disableOfflineQueue: true, socket: { reconnectStrategy: 50 } });
// Without a listener, the first lost connection would end the process.
redis.on("error", () => {});
await redis.connect();
await redis.set("price:book", 450);

function priceOf(item) {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, Number(CACHE_TIMEOUT_MS), LIST_PRICE);
    redis
      .get(`price:${item}`)
      .catch(() => null)
      .then((price) => {
        clearTimeout(timer);
        resolve(Number(price ?? LIST_PRICE));
      });
  });
}

createServer(async (request, reply) => {
  if (request.url === "/health") return reply.end("ok");
  reply.end(JSON.stringify({ item: "book", price: await priceOf("book") }));
}).listen(PORT, "127.0.0.1");
