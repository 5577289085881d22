import { createServer } from "node:http";

// Raise this, as a careless pull request might, and the delay that the catalog survives falls in step.
const QUERIES = 1;

createServer(async (_, reply) => {
  try {
    let products;
    for (let query = 0; query < QUERIES; query++) products = await (await fetch(process.env.DATABASE_URL)).text();
    reply.end(products);
  } catch {
    reply.writeHead(503).end();
  }
}).listen(process.env.PORT, "127.0.0.1");
