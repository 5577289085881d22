import { once } from "node:events";
import { createServer } from "node:net";
import { vi } from "vitest";

/** Resolves to the first truthy value of `condition`. The limit only catches a hang. */
export const until = (condition, timeout = 60_000) => vi.waitUntil(condition, { timeout, interval: 25 });

/** Listens on a free loopback port, and returns it. */
export async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

export async function freePort() {
  const server = createServer();
  const port = await listen(server);
  await once(server.close(), "close");
  return port;
}
