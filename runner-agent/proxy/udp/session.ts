import { createSocket, type Socket } from "node:dgram";
import { isIPv6 } from "node:net";
import type { Direction } from "../../../app/core/faults/index.ts";
import { sampleDelay } from "../../../app/core/faults/latency.ts";
import type { Armed } from "../armed.ts";
import { Call } from "../call.ts";
import { type Shared, Visit } from "../visit.ts";
import { forgeAnswer, type Question, readQuestion } from "./dns.ts";
import { hold } from "./hold.ts";

/** How long a request waits for its reply, and a silent client keeps its socket. */
const IDLE_MS = 10_000;
/** One-way traffic, such as metrics, is never answered. Only this many requests are remembered. */
const MOST_OPEN = 64;

interface Exchange {
  visit: Visit;
  call: Call;
  /** A DNS query's id, by which its reply is known. */
  id: number | null;
}

/** One client's datagrams, relayed from a socket of its own so that replies find their way back. */
export class Session {
  private socket: Socket | null = null;
  private connected: Promise<Socket> | null = null;
  private readonly open: Exchange[] = [];
  private readonly holds = new Set<() => void>();
  private readonly idle = setTimeout(() => (this.holds.size > 0 ? this.idle.refresh() : this.close()), IDLE_MS).unref();

  constructor(
    private readonly shared: Shared,
    private readonly peer: string,
    private readonly reply: (bytes: Buffer) => void,
    private readonly onClose: () => void,
  ) {}

  fromClient(bytes: Buffer): void {
    this.idle.refresh();
    const question = readQuestion(bytes);
    const exchange = this.begin(question, question && bytes.readUInt16BE(0));
    const { visit, call } = exchange;
    const chosen = call.begin();
    const forged = question && this.forge(chosen, call, bytes, question);
    this.carry(exchange, "to-upstream", bytes, forged?.delays, () => {
      if (forged?.answer) return this.answer(exchange, forged.answer);
      if (forged?.answer === null) return visit.leave();
      this.open.push(exchange);
      if (this.open.length > MOST_OPEN) this.open.shift()?.visit.leave();
      visit.carried("to-upstream", bytes.length);
      this.dial().then(
        (socket) => socket === this.socket && socket.send(bytes),
        (error) => this.fail(error),
      );
    });
  }

  close(): void {
    clearTimeout(this.idle);
    for (const cancel of this.holds) cancel();
    for (const { visit } of this.open.splice(0)) visit.leave();
    this.hangUp();
    this.onClose();
  }

  private begin(question: Question | null, id: number | null): Exchange {
    const visit = new Visit(this.shared, this.peer);
    return { visit, call: new Call(visit, { name: question?.name }), id };
  }

  /** What the `dns` faults make of a query: an answer, null for silence, or undefined to forward it. */
  private forge(chosen: readonly Armed[], call: Call, query: Buffer, question: Question) {
    const delays: [Armed, number][] = [];
    for (const armed of chosen) {
      const { fault } = armed;
      if (fault.type !== "dns") continue;
      call.hit(armed);
      if (fault.delay > 0) delays.push([armed, armed.countDelay(fault.delay)]);
      if (fault.case === "timeout") return { delays, answer: null };
      if (fault.case !== "delay")
        return { delays, answer: forgeAnswer(query, question, fault.case, armed.random("call")) };
    }
    return { delays, answer: undefined };
  }

  private fromUpstream(bytes: Buffer): void {
    this.idle.refresh();
    const id = bytes.length < 2 ? null : bytes.readUInt16BE(0);
    const at = this.open.findIndex((exchange) => exchange.id === id);
    const exchange = this.open.splice(Math.max(0, at), 1)[0] ?? this.begin(null, null);
    exchange.call.answer();
    this.answer(exchange, bytes);
  }

  private answer(exchange: Exchange, bytes: Buffer): void {
    this.carry(exchange, "to-client", bytes, [], () => {
      exchange.visit.carried("to-client", bytes.length);
      this.reply(bytes);
      exchange.visit.leave();
    });
  }

  /** Drops or delays a datagram as its faults say. Unless it is dropped, `deliver` takes over its visit. */
  private carry(
    { visit, call }: Exchange,
    direction: Direction,
    bytes: Buffer,
    delays: [Armed, number][] = [],
    deliver: () => void,
  ): void {
    for (const armed of call.faults()) {
      const { fault } = armed;
      if (!armed.acts(direction) || fault.type === "dns") continue;
      const delay = fault.type === "latency" ? armed.countDelay(sampleDelay(fault, armed.random("call"))) : null;
      if (delay !== 0) call.hit(armed);
      armed.tally.bytes += bytes.length;
      if (delay === null) {
        visit.leave();
        return;
      }
      delays.push([armed, delay]);
    }
    if (delays.length === 0) {
      deliver();
      return;
    }
    const cancel = hold(this.shared, bytes.length, delays, () => {
      this.holds.delete(abandon);
      this.idle.refresh();
      deliver();
    });
    const abandon = () => {
      cancel?.();
      visit.leave();
    };
    if (cancel) this.holds.add(abandon);
    else abandon();
  }

  private dial(): Promise<Socket> {
    this.connected ??= new Promise((resolve, reject) => {
      const target = this.shared.upstream;
      if (!target) return reject(new Error("the proxy has no upstream yet"));
      const socket = createSocket(isIPv6(target.host) ? "udp6" : "udp4", (bytes) => this.fromUpstream(bytes));
      this.socket = socket;
      socket.on("error", (error) => this.fail(error));
      socket.connect(target.port, target.host, (error?: Error) => (error ? reject(error) : resolve(socket)));
    });
    return this.connected;
  }

  /** The next datagram starts afresh. */
  private fail(error: unknown): void {
    for (const { visit } of this.open.splice(0)) {
      visit.failed(error);
      visit.leave();
    }
    this.hangUp();
  }

  private hangUp(): void {
    this.socket?.close();
    this.socket = this.connected = null;
  }
}
