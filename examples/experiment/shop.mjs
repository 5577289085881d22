// A shop that asks a price service on every request. With PRICE_TIMEOUT_MS it falls back on a cached price.
import { createServer, get } from "node:http";

const { SHOP_PORT = 8080, PRICES_PORT = 8081, PRICES_ADDRESS = "127.0.0.1:8082", PRICE_TIMEOUT_MS } = process.env;

createServer((_, reply) => reply.end("42")).listen(Number(PRICES_PORT), "127.0.0.1");

createServer((_, reply) => {
  const signal = PRICE_TIMEOUT_MS ? AbortSignal.timeout(Number(PRICE_TIMEOUT_MS)) : undefined;
  get(`http://${PRICES_ADDRESS}/`, { agent: false, signal }, (price) => {
    price.resume();
    reply.end("fresh price");
  }).on("error", () => reply.writableEnded || reply.writeHead(signal ? 200 : 502).end("cached price"));
}).listen(Number(SHOP_PORT), "127.0.0.1", () => console.log(`The shop is at http://127.0.0.1:${SHOP_PORT}/`));
