import { randomInt } from "node:crypto";
import { readFile } from "node:fs/promises";
import { connect, createServer } from "node:net";

export const LOOPBACK = "127.0.0.1";

/** Below the ports that the system hands to outgoing connections, one of which could take a service's while it is down. */
const RANGE = [20_000, 32_000] as const;

export function isFree(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer().once("error", () => resolve(false));
    server.listen(port, LOOPBACK, () => server.close(() => resolve(true)));
  });
}

export async function freePort(taken: readonly number[]): Promise<number> {
  for (let attempt = 0; attempt < 200; attempt++) {
    const port = randomInt(...RANGE);
    if (!taken.includes(port) && (await isFree(port))) return port;
  }
  throw new Error(`No free port was found on ${LOOPBACK} from ${RANGE[0]} to ${RANGE[1]}.`);
}

export function accepts(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect({ host: LOOPBACK, port, timeout: 1000 });
    const settle = (open: boolean) => () => {
      socket.destroy();
      resolve(open);
    };
    socket.on("connect", settle(true)).on("error", settle(false)).on("timeout", settle(false));
  });
}

/** Asks the kernel's table, since a probing datagram would reach the service. False where there is none, as on macOS. */
export async function isBoundToUdp(port: number): Promise<boolean> {
  const tables = await Promise.all(
    ["udp", "udp6"].map((name) => readFile(`/proc/net/${name}`, "utf8").catch(() => "")),
  );
  return [...tables.join("").matchAll(/^ *\d+: \w+:(\w+)/gm)].some(([, hex = ""]) => Number.parseInt(hex, 16) === port);
}
