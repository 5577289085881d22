import { createSocket } from "node:dgram";
import { once } from "node:events";
import { isIPv6 } from "node:net";
import { type Endpoint, formatAddress } from "../address.ts";
import type { Listener } from "../stream/listener.ts";
import type { Shared } from "../visit.ts";
import { Session } from "./session.ts";

/** Resolvers ask from a new port each time, and each port costs a socket. Past this, the longest silent one goes. */
const MOST_SESSIONS = 4096;

export async function listenForDatagrams(at: Endpoint, shared: Shared): Promise<Listener> {
  const sessions = new Map<string, Session>();
  const socket = createSocket(isIPv6(at.host) ? "udp6" : "udp4", (bytes, { address, port }) => {
    // Port 0 means that the sender wants no reply, and Node would throw on sending one.
    if (port === 0) return;
    const peer = formatAddress({ host: address, port });
    const reply = (answer: Buffer) => socket.send(answer, port, address);
    const session = sessions.get(peer) ?? new Session(shared, peer, reply, () => sessions.delete(peer));
    sessions.delete(peer);
    sessions.set(peer, session);
    if (sessions.size > MOST_SESSIONS) sessions.values().next().value?.close();
    session.fromClient(bytes);
  });
  try {
    await once(socket.bind(at.port, at.host), "listening");
  } catch (error) {
    socket.close();
    throw error;
  }
  socket.on("error", (error) => {
    shared.counters.last_failure = error.message;
  });
  const { address, port } = socket.address();
  return {
    bound: { host: address, port },
    meet() {},
    async close() {
      for (const session of sessions.values()) session.close();
      await once(socket.close(), "close");
    },
  };
}
