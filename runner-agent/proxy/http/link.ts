import { messageOf } from "../../../app/core/errors.ts";
import { BadMessage, Framer, type Framing } from "../../http/framer.ts";
import { Call } from "../call.ts";
import type { ArmedAs, Part } from "../effects/effect.ts";
import { Link } from "../stream/link.ts";
import { EMPTY } from "../stream/queue.ts";
import { HttpCall } from "./call.ts";
import { RequestHead, ResponseHead } from "./head.ts";
import { Outlet } from "./outlet.ts";
import { respond } from "./respond.ts";

/** Requests that a client may send ahead of their responses before it is made to wait. */
const MOST_PIPELINED = 128;

/** Follows HTTP/1.1 on the byte stream, so that faults act on single requests. Messages pass as they were written. */
export class HttpLink extends Link {
  readonly framed = true;
  protected override call: HttpCall | null = null;
  /** Calls whose response has not ended, oldest first. */
  private readonly pending: HttpCall[] = [];
  private readonly upward = new Outlet(this.toUpstream);
  private readonly downward = new Outlet(this.toClient);
  private readonly requests = new Framer({
    head: (text) => this.requestBegan(text),
    span: (bytes, from, to, part) => this.requestSpan(bytes, from, to, part),
    end: () => this.requestEnded(),
  });
  private readonly responses = new Framer({
    head: (text) => this.responseBegan(text),
    span: (bytes, from, to, part) =>
      this.downward.add(bytes, from, to, this.interim ? "interim" : part, this.answering()),
    end: () => this.responseEnded(),
  });
  private newHead: Buffer | null = null;
  private interim = false;
  private tunnelled = false;
  /** What the client sent while `requests` was suspended, and whether it then closed. */
  private unread: Buffer = EMPTY;
  private unreadClose = false;
  /** No more requests are taken. Runs when those before have been answered. */
  private finale: (() => void) | null = null;

  protected fromClient(bytes: Buffer): void {
    if (this.finale) return;
    const all = this.unread.length > 0 ? Buffer.concat([this.unread, bytes]) : bytes;
    this.unread = EMPTY;
    try {
      const taken = this.requests.feed(all);
      if (taken < all.length) this.unread = all.subarray(taken);
    } catch (error) {
      if (!(error instanceof BadMessage)) throw error;
      this.visit.failed(new Error("a request was refused", { cause: error }));
      // Part of it has been forwarded, so it can only be cut off.
      if (this.requests.inBody) this.reset();
      else this.finale = () => this.fail(400, `The proxy refused this request: ${error.message}.`);
    }
    this.upward.flush();
    this.advance();
    this.restrainClient();
  }

  /** No upstream slows a client whose requests the proxy answers itself, so unread responses must. */
  private restrainClient(): void {
    const backlog = this.toClient.paused && this.call?.answeredBy !== undefined;
    this.toClient.onRelief = backlog ? () => this.restrainClient() : null;
    this.toUpstream.restrain(backlog || this.unread.length > 0);
  }

  protected fromUpstream(bytes: Buffer, borrowed: boolean): void {
    this.downward.borrowed = borrowed ? bytes : null;
    try {
      this.responses.feed(bytes);
      this.downward.flush();
    } catch (error) {
      if (!(error instanceof BadMessage)) throw error;
      this.downward.flush();
      // An idle connection may get a 408 as the upstream closes it, which answers nothing.
      if (this.pending.length === 0) this.hangUp("end");
      else this.unreachable(new Error("the upstream's response was refused", { cause: error }));
    }
    this.advance();
  }

  protected override clientEnded(): void {
    if (this.unread.length > 0) this.unreadClose = true;
    else if (this.upstream) super.clientEnded();
    else this.hangUp("end");
  }

  protected override unreachable(error: Error): void {
    this.visit.failed(error);
    if (this.responses.inBody) this.hangUp("reset");
    else this.fail(502, `The proxy has no answer: ${messageOf(error)}.`);
  }

  private requestBegan(text: string): Framing {
    const request = new RequestHead(text);
    const call = new HttpCall(this.visit, request);
    call.answeredBy = call.begin().find(({ fault }) => fault.type === "error") as ArmedAs<"error"> | undefined;
    this.call = call;
    this.pending.push(call);
    const authority = this.visit.shared.upstream?.authority;
    if (authority) this.newHead = request.withHost(authority);
    // The upstream is dialled when it is first needed, so `error` answers even while it is down.
    if (!call.answeredBy && !this.upstream) this.dial();
    return request.framing;
  }

  private requestSpan(bytes: Buffer, from: number, to: number, part: Part): void {
    const { call, newHead } = this;
    this.newHead = null;
    if (!call || call.answeredBy) return;
    if (newHead) this.upward.add(newHead, 0, newHead.length, part, call);
    else this.upward.add(bytes, from, to, part, call);
  }

  private requestEnded(): void {
    if (this.tunnelled) this.requests.tunnel();
    else this.requests.suspended = this.mustWait();
  }

  /** Only its response tells whether the bytes after an upgrade request are HTTP. */
  private mustWait(): boolean {
    return this.pending.length >= MOST_PIPELINED || (this.pending.at(-1)?.request.upgrade ?? false);
  }

  private answering(): HttpCall {
    const call = this.pending[0];
    if (!call) throw new BadMessage("it answers no request");
    return call;
  }

  private responseBegan(text: string): Framing {
    const call = this.answering();
    const { method, upgrade } = call.request;
    const response = new ResponseHead(text);
    const { status } = response;
    if (status === 101 && !upgrade) throw new BadMessage("it switches protocols unasked");
    this.tunnelled = status === 101 || (method === "CONNECT" && status >= 200 && status < 300);
    this.interim = status < 200 && !this.tunnelled;
    call.responseFraming = this.tunnelled ? "until-close" : response.framingFor(method);
    if (!this.interim) call.answer();
    if (this.tunnelled && this.requests.suspended) this.requests.tunnel();
    return call.responseFraming;
  }

  private responseEnded(): void {
    if (this.interim) return;
    this.pending.shift();
    this.answerOwn();
  }

  /** Sends the proxy's own responses as their turn comes. */
  private answerOwn(): void {
    for (let call = this.pending[0]; call?.answeredBy && !this.over; call = this.pending[0]) {
      this.pending.shift();
      call.hit(call.answeredBy);
      this.send(respond(call.answeredBy.fault, call.request), call);
    }
  }

  /** Moves on after a read: to the proxy's own responses, and to requests that had to wait. */
  private advance(): void {
    if (this.over) return;
    this.answerOwn();
    if (this.finale) {
      if (this.pending.length === 0) this.finale();
    } else if (this.requests.suspended && (this.tunnelled || !this.mustWait())) {
      this.requests.suspended = false;
      this.fromClient(EMPTY);
      if (this.unreadClose && this.unread.length === 0) {
        this.unreadClose = false;
        this.clientEnded();
      }
    }
  }

  private fail(status: number, message: string): void {
    this.send(respond({ status, body: `${message}\n` }, null), new Call(this.visit));
  }

  private send({ head, body, last }: ReturnType<typeof respond>, call: Call): void {
    if (call instanceof HttpCall) call.responseFraming = body.length;
    this.downward.flush();
    this.toClient.push(head, "framing", call);
    if (body.length > 0) this.toClient.push(body, "data", call);
    if (last) this.hangUp("end");
  }

  /** Has done with the upstream, and closes to the client after what is already on its way. */
  private hangUp(how: "end" | "reset"): void {
    this.finale = () => {};
    this.pending.length = 0;
    this.requests.suspended = this.responses.suspended = true;
    this.abandonUpstream(how);
  }
}
