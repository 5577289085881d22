import { connect, isIP, type Socket } from "node:net";
import { type ConnectionOptions, connect as connectTls, createSecureContext } from "node:tls";
import { socketOptions } from "../http/socket-options.ts";
import { BodySearch } from "./body.ts";
import { ReplyReader } from "./reply.ts";
import type { EncodedRequest } from "./requests.ts";

// Under the shortest common keep-alive (Gunicorn's 2 s). A request that crossed the server's close would fail through
// no fault of the service, and it is never retried: that would hide real resets and repeat writes.
const IDLE_MS = 1000;

/** Every connection reads into this, and is done with it before the next read. */
const inbox = Buffer.allocUnsafe(64 * 1024);

/** Told once how an exchange ended: null for a success, or the cause of its failure. */
export type Ended = (failure: string | null) => void;

/** One kept-alive connection, with one exchange at a time. */
export class Connection {
  idleSince = 0;
  private readonly reader = new ReplyReader();
  private readonly socket: Socket;
  private readonly idle: Connection[];
  private ended: Ended | null = null;
  private statuses: number[] | null = null;

  constructor(idle: Connection[], open: (received: (length: number) => boolean) => Socket) {
    this.idle = idle;
    this.socket = open((length) => this.received(length));
    this.socket.on("error", (error: NodeJS.ErrnoException) => this.close(error.code ?? "error"));
    this.socket.on("end", () => this.close(this.reader.state === "until-close" ? this.verdict() : "closed"));
  }

  get usable(): boolean {
    return !this.socket.destroyed;
  }

  send(request: EncodedRequest, ended: Ended): void {
    this.ended = ended;
    this.statuses = request.statuses;
    this.reader.begin(request.head, request.body && new BodySearch(request.body));
    this.socket.write(request.bytes);
  }

  /** The exchange under way, if any, ends with `failure`. */
  close(failure: string | null): void {
    this.socket.destroy();
    this.finish(failure);
  }

  private verdict(): string | null {
    const { status, search, compressed } = this.reader;
    if (!(this.statuses?.includes(status) ?? status < 400)) return String(status);
    if (compressed) return "compressed-body";
    return search?.satisfied === false ? "wrong-body" : null;
  }

  private finish(failure: string | null): void {
    const { ended } = this;
    this.ended = null;
    ended?.(failure);
  }

  private received(length: number): boolean {
    const state = this.ended ? this.reader.push(inbox, length) : "invalid";
    if (state === "invalid") this.close("invalid-reply");
    else if (state !== "done") return true;
    // An early reply can overtake its request's body, whose rest would be read as the next request.
    else if (!this.reader.reusable || this.socket.writableLength > 0) this.close(this.verdict());
    else {
      this.idleSince = performance.now();
      this.idle.push(this);
      this.finish(this.verdict());
    }
    return true;
  }
}

/** The connections to one origin. It grows on demand, so a slow reply never holds up another request. */
export class Pool {
  /** Oldest first. The newest is reused, which lets the surplus of a burst expire. */
  private readonly idle: Connection[] = [];
  private readonly open: (received: (length: number) => boolean) => Socket;

  constructor(url: URL, ca?: string) {
    const secure = url.protocol === "https:";
    const host = url.hostname.replace(/^\[|\]$/g, "");
    const address = { host, port: Number(url.port || (secure ? 443 : 80)) };
    const tls: ConnectionOptions | null = secure
      ? { secureContext: createSecureContext({ ca }), servername: isIP(host) ? undefined : host }
      : null;
    this.open = (callback) => {
      const options = { ...address, onread: { buffer: inbox, callback } };
      if (!tls) return connect(socketOptions({ ...options, noDelay: true }));
      const socket = connectTls({ ...options, ...tls }).setNoDelay(true);
      return socket.on("session", (session) => Object.assign(tls, { session }));
    };
  }

  take(now: number): Connection {
    this.closeIdle(now);
    for (let connection = this.idle.pop(); connection; connection = this.idle.pop()) {
      if (connection.usable) return connection;
    }
    return new Connection(this.idle, this.open);
  }

  /** Closes what has been idle too long at `now`. */
  closeIdle(now: number): void {
    while (this.idle[0] && now - this.idle[0].idleSince > IDLE_MS) this.idle.shift()?.close(null);
  }
}
