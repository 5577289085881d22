// A service that asks the store once for each request. FLAWS lists how it departs from that.
import { appendFileSync, existsSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { createInterface } from "node:readline";

const {
  PORT,
  STORE,
  DIRECT,
  TIMEOUT = 20_000,
  SHEDS_ABOVE = Infinity,
  FAIL_RATE_WHEN_SLOW = 0,
  FLAWS = "",
} = process.env;
const has = (flaw) => FLAWS.split(",").includes(flaw);
appendFileSync("started.log", `${process.pid} ${PORT}\n`);

function client(port) {
  let link;
  const open = () => {
    const [socket, waiting] = [connect({ host: "127.0.0.1", port, noDelay: true }), []];
    createInterface({ input: socket })
      .on("line", () => waiting.shift()(true))
      .on("error", () => {});
    socket.on("error", () => has("crashes") && process.exit(9));
    socket.on("close", () => {
      link = null;
      for (const answer of waiting) answer(false);
    });
    return { socket, waiting };
  };
  return () =>
    new Promise((resolve) => {
      link ??= open();
      const timer = setTimeout(resolve, Number(TIMEOUT), false);
      link.waiting.push((ok) => {
        clearTimeout(timer);
        resolve(ok);
      });
      link.socket.write("ask\n");
    });
}

const proxied = client(STORE);
const ask = DIRECT ? client(DIRECT) : proxied;
if (DIRECT) setInterval(proxied, 100);

let failures = 0;
let slowInARow = 0;
let wedged = false;

async function sell() {
  if (has("breaker") && failures >= 3) return 200;
  const asked = performance.now();
  const ok = await ask();
  const took = performance.now() - asked;
  slowInARow = took > Number(SHEDS_ABOVE) ? slowInARow + 1 : 0;
  const unlucky = slowInARow > 15 || (took > 18 && Math.random() < Number(FAIL_RATE_WHEN_SLOW));
  if (!ok) failures++;
  wedged ||= has("wedges") && ok && failures > 0;
  if (wedged || existsSync("broken") || unlucky) return 500;
  return ok || has("fallback") ? 200 : 503;
}

createServer(async (request, reply) => {
  if (request.url === "/stats") return reply.end(JSON.stringify({ store: { failures } }));
  const status = request.url === "/health" ? 200 : await sell();
  reply.writeHead(has("always-200") ? 200 : status).end(status === 200 ? "sold" : "errors");
}).listen(PORT, "127.0.0.1");
