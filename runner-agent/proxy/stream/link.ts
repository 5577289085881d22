import type { Socket } from "node:net";
import { formatAddress } from "../address.ts";
import type { Armed } from "../armed.ts";
import { Call } from "../call.ts";
import { coarseClock, createAlarm } from "../clock.ts";
import type { Part } from "../effects/effect.ts";
import { onConnection } from "../effects/index.ts";
import { type Shared, Visit } from "../visit.ts";
import { Pipe, type PipeOwner } from "./pipe.ts";
import { EMPTY } from "./queue.ts";
import { Reader } from "./reader.ts";
import { abort, openUpstream } from "./sockets.ts";

/** A client that gave up looks like one that only stopped sending. Kept for good, such clients would use up our sockets. */
const ABANDONED_MS = 10_000;
/** Closing over unread bytes sends a reset, which could overtake our last bytes. So a client is given time to read them. */
const LINGER_MS = 2000;

/** A client's connection and the one to the upstream that serves it: how they open, and every way that they end. */
export abstract class Link implements PipeOwner {
  abstract readonly framed: boolean;
  readonly visit: Visit;
  protected readonly toUpstream: Pipe = new Pipe(this, "to-upstream");
  protected readonly toClient: Pipe = new Pipe(this, "to-client");
  /** The latest call. */
  protected call: Call | null = null;
  protected upstream: Socket | null = null;
  protected over = false;
  private openSockets = 1;
  private clientGone = false;
  private upstreamAbandoned = false;
  private cancels: Set<() => void> | null = null;

  constructor(
    protected readonly client: Socket,
    shared: Shared,
    private readonly links: Set<Link>,
  ) {
    const peer = shared.onRecord
      ? formatAddress({ host: client.remoteAddress ?? "", port: client.remotePort ?? 0 })
      : "";
    this.visit = new Visit(shared, peer);
    links.add(this);
    this.toUpstream.source = this.toClient.sink = client;
    client.on("data", (bytes) => this.over || this.fromClient(bytes));
    client.on("end", () => {
      if (this.over) return;
      this.clientGone = true;
      this.clientEnded();
      this.heldUp();
    });
    client.on("error", (error) => {
      this.clientGone = true;
      this.broken(error, this.toUpstream, this.toClient);
      this.heldUp();
    });
    client.on("close", () => this.socketClosed());
  }

  protected abstract fromClient(bytes: Buffer): void;
  protected abstract fromUpstream(bytes: Buffer, borrowed: boolean): void;

  start(): void {
    for (const armed of this.visit.shared.faults) this.meet(armed);
  }

  /** Lets a fault that needs no traffic act on this connection. */
  meet(armed: Armed): void {
    const act = onConnection(armed);
    if (act && !this.over && this.visit.chosenBy(armed)) act(this, () => this.visit.struck(armed));
  }

  reset(): void {
    this.stop();
    abort(this.client);
    if (this.upstream) abort(this.upstream);
  }

  close(how?: "reset"): void {
    if (this.over) return;
    this.stop();
    const { client, upstream } = this;
    if (upstream && this.toUpstream.sink) upstream.pause().destroySoon();
    else upstream?.destroy();
    if (how === "reset") abort(client);
    else client.resume().end(() => setTimeout(() => client.destroy(), LINGER_MS).unref());
  }

  /** Closes both sockets now. Bytes that the kernel has taken are still sent. */
  destroy(): void {
    this.stop();
    this.client.destroy();
    this.upstream?.destroy();
  }

  passClose(pipe: Pipe, part: Part): void {
    pipe.ended = true;
    if (part === "reset") this.reset();
    else if (this.upstreamAbandoned) this.close();
    else if (this.toClient.ended && this.toUpstream.ended) this.destroy();
    else pipe.sink?.end();
  }

  heldUp(): void {
    const stuck = () => this.toClient.heldForGood || this.toUpstream.heldForGood;
    if (this.clientGone && stuck()) this.after(null, ABANDONED_MS, () => stuck() && this.reset());
  }

  after(armed: Armed | null, ms: number, action: () => void): void {
    const alarm = createAlarm(() => armed?.tally.ended || action());
    coarseClock.set(alarm, performance.now() + ms);
    this.onStop(() => coarseClock.clear(alarm));
  }

  whenLifted(armed: Armed, action: () => void): void {
    armed.afterwards.add(action);
    this.onStop(() => armed.afterwards.delete(action));
  }

  protected dial(): void {
    const target = this.visit.shared.upstream;
    if (!target) {
      this.unreachable(new Error("the proxy has no upstream yet"));
      return;
    }
    const reader = new Reader((bytes, borrowed) => this.over || this.fromUpstream(bytes, borrowed));
    const socket = openUpstream(target, reader);
    this.upstream = this.toClient.source = socket;
    this.openSockets++;
    socket.on(target.tls ? "secureConnect" : "connect", () => {
      this.toUpstream.sink = socket;
      this.toUpstream.wake();
    });
    socket.on("end", () => this.over || this.upstreamEnded());
    socket.on("error", (error) => {
      if (this.toUpstream.sink) this.broken(error, this.toClient, this.toUpstream);
      else if (!this.over) this.unreachable(new Error(`cannot reach ${formatAddress(target)}`, { cause: error }));
    });
    socket.on("close", () => {
      reader.release(!this.toClient.blocked);
      this.socketClosed();
    });
  }

  protected unreachable(error: Error): void {
    this.visit.failed(error);
    this.reset();
  }

  protected clientEnded(): void {
    this.sendClose(this.toUpstream, "end");
  }

  protected upstreamEnded(): void {
    this.sendClose(this.toClient, "end");
  }

  /** Closes to the client, behind whatever is queued for it, with no more word from the upstream. */
  protected abandonUpstream(how: "end" | "reset"): void {
    if (this.upstreamAbandoned) return;
    this.upstreamAbandoned = true;
    this.toUpstream.drop();
    this.upstream?.destroy();
    this.sendClose(this.toClient, how);
  }

  private sendClose(pipe: Pipe, part: Part): void {
    pipe.push(EMPTY, part, this.call ?? new Call(this.visit));
  }

  /** What the dead socket had sent is still delivered, and then its peer is reset in turn. */
  private broken(error: Error, from: Pipe, into: Pipe): void {
    if (this.over) return;
    this.visit.failed(error);
    into.drop();
    into.source?.pause();
    if (from.blocked || !from.sink) this.reset();
    else this.sendClose(from, "reset");
  }

  private onStop(cancel: () => void): void {
    this.cancels ??= new Set();
    this.cancels.add(cancel);
  }

  private stop(): void {
    if (this.over) return;
    this.over = true;
    this.toUpstream.drop();
    this.toClient.drop();
    if (this.cancels) for (const cancel of this.cancels) cancel();
  }

  private socketClosed(): void {
    if (--this.openSockets > 0) return;
    this.stop();
    this.links.delete(this);
    this.visit.leave();
  }
}
