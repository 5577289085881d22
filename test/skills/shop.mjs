// The user's service, as the skills imagine it. Without PRICING_URL it is the dependency.
import { createServer } from "node:http";

const { PORT, PRICING_URL } = process.env;
let prices = "[]";

createServer(async (_, reply) => {
  try {
    if (PRICING_URL) prices = await (await fetch(PRICING_URL, { signal: AbortSignal.timeout(300) })).text();
  } catch {
    // The last known prices will do.
  }
  reply.end(prices);
}).listen(PORT, "127.0.0.1", () => console.log("ready"));
