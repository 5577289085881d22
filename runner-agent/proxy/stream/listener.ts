import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import type { Endpoint } from "../address.ts";
import type { Armed } from "../armed.ts";
import { onConnection } from "../effects/index.ts";
import { HttpLink } from "../http/link.ts";
import type { Shared } from "../visit.ts";
import type { Link } from "./link.ts";
import { TcpLink } from "./tcp-link.ts";

export interface Listener {
  readonly bound: Endpoint;
  /** Shows a newly armed fault to the open connections. */
  meet(armed: Armed): void;
  /** Stops listening, and cuts what is open. */
  close(): Promise<void>;
}

export async function listenForStreams(at: Endpoint, protocol: "tcp" | "http", shared: Shared): Promise<Listener> {
  const links = new Set<Link>();
  const Kind = protocol === "http" ? HttpLink : TcpLink;
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
    new Kind(client, shared, links).start();
  });
  await once(server.listen({ ...at, backlog: 4096 }), "listening");
  server.on("error", (error) => {
    shared.counters.last_failure = error.message;
  });
  const { address, port } = server.address() as AddressInfo;
  return {
    bound: { host: address, port },
    meet(armed) {
      if (onConnection(armed)) for (const link of links) link.meet(armed);
    },
    async close() {
      server.close();
      for (const link of links) link.destroy();
      // Each connection gives its record as its sockets close, within a turn or two.
      while (links.size > 0) await new Promise(setImmediate);
    },
  };
}
