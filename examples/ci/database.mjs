// Stands in for a database, so that the example needs nothing but Node.
import { createServer } from "node:http";

createServer((_, reply) => reply.end('["anchor","rope"]')).listen(process.env.PORT, "127.0.0.1");
