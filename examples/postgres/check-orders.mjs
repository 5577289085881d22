// Exits 0 if there are orders, and no cart was ordered twice.
import pg from "pg";

const client = new pg.Client(process.env.DATABASE_URL);
await client.connect();
const { rows } = await client.query("SELECT count(*)::int AS orders, count(DISTINCT cart)::int AS carts FROM orders");
await client.end();

const [{ orders, carts }] = rows;
console.log(`${orders} orders for ${carts} carts, so ${orders - carts} doubled`);
process.exitCode = orders > 0 && orders === carts ? 0 : 1;
