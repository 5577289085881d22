// Takes orders, and tries again when the database connection fails. RETRY is "naive" or "idempotent".
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import pg from "pg";

const { PORT, DATABASE_URL, RETRY } = process.env;
const ATTEMPTS = 4;

const pool = new pg.Pool({ connectionString: DATABASE_URL, max: 20, connectionTimeoutMillis: 1000 });
// Without a listener, an idle connection that breaks would end the process.
pool.on("error", () => {});
await pool.query(`CREATE TABLE orders (id serial PRIMARY KEY, cart uuid ${RETRY === "idempotent" ? "UNIQUE" : ""})`);

async function placeOrder(cart) {
  for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
    try {
      // An error does not say whether the row was written. Only the unique cart makes a second try harmless.
      await pool.query("INSERT INTO orders (cart) VALUES ($1) ON CONFLICT DO NOTHING", [cart]);
      return 201;
    } catch (error) {
      console.error(`Attempt ${attempt} failed: ${error.message}`);
    }
  }
  return 503;
}

createServer(async (request, reply) => {
  reply.statusCode = request.method === "POST" ? await placeOrder(randomUUID()) : 200;
  reply.end();
}).listen(PORT, "127.0.0.1");
