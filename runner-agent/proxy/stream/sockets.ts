import { connect, isIP, type Socket } from "node:net";
import { connect as connectTls, TLSSocket } from "node:tls";
import { socketOptions } from "../../http/socket-options.ts";
import type { Upstream } from "../address.ts";
import type { Reader } from "./reader.ts";

export function openUpstream({ host, port, tls }: Upstream, reader: Reader): Socket {
  if (!tls) return connect(socketOptions({ host, port, noDelay: true, allowHalfOpen: true, onread: reader }));
  const socket = connectTls({ host, port, servername: isIP(host) ? undefined : host, ALPNProtocols: ["http/1.1"] });
  socket.allowHalfOpen = true;
  // A paused TLS socket still hands over what it has decrypted, so it cannot read into a borrowed buffer.
  return socket.setNoDelay().on("data", (bytes) => reader.deliver(bytes, false));
}

/** Node can send a reset only on a plain, connected socket that is not in the middle of closing. */
export function abort(socket: Socket): void {
  if (socket.destroyed) return;
  const closing = socket.writableEnded && !socket.writableFinished;
  if (socket.connecting || closing || socket instanceof TLSSocket) socket.destroy();
  else socket.resetAndDestroy();
}
