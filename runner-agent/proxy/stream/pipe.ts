import type { Socket } from "node:net";
import type { Direction } from "../../../app/core/faults/index.ts";
import type { Armed } from "../armed.ts";
import type { Call } from "../call.ts";
import { type Alarm, type Clock, createAlarm, fineClock } from "../clock.ts";
import { type Connection, type Effect, isClose, type Lane, type Part } from "../effects/effect.ts";
import { createEffect } from "../effects/index.ts";
import type { Visit } from "../visit.ts";
import { isFullRead } from "./batch.ts";
import { FLOOR, fairShare } from "./memory.ts";
import { Queue, type Queued } from "./queue.ts";
import { Writer } from "./writer.ts";

export interface PipeOwner extends Connection {
  readonly visit: Visit;
  /** The sender's close has reached the front of the queue. */
  passClose(pipe: Pipe, part: Part): void;
  /** A fault holds this pipe with no end in sight. */
  heldUp(): void;
}

/**
 * One direction of a connection. With no fault in the way, bytes are written straight through. Otherwise all of them
 * go through one queue, and faults only decide when its first piece leaves: no change of faults can reorder the stream.
 */
export class Pipe implements Lane {
  source: Socket | null = null;
  /** Null until it has connected. */
  sink: Socket | null = null;
  /** The sink has been sent the close. */
  ended = false;
  /** It has no room, so its sender waits. */
  paused = false;
  onRelief: (() => void) | null = null;
  window = 0;
  private state: "open" | "swallowing" | "dropped" = "open";
  private restrained = false;
  private queue: Queue | null = null;
  private effects: WeakMap<Armed, Effect> | null = null;
  private readonly writer: Writer = new Writer(this);
  private alarm: Alarm | null = null;
  private clock: Clock = fineClock;

  constructor(
    readonly link: PipeOwner,
    readonly direction: Direction,
  ) {}

  get blocked(): boolean {
    return this.writer.blocked;
  }

  get heldForGood(): boolean {
    return this.queue?.first?.due === Number.POSITIVE_INFINITY;
  }

  /** Whether a fault acts on this call in this direction. */
  disturbs(call: Call, closing = false): boolean {
    if (this.link.visit.shared.faults.length === 0) return false;
    return call.faults(closing).some((armed) => armed.acts(this.direction));
  }

  /** Unless they are `borrowed`, the bytes are its own from here on, and may be freed. */
  push(bytes: Buffer, part: Part, call: Call, borrowed = false): void {
    const closing = isClose(part);
    if (this.state !== "open" && !(closing && this.state === "swallowing")) return;
    const waiting = this.queue?.first;
    const straight = !waiting && !this.blocked && this.sink && !this.disturbs(call, closing);
    if (closing || !straight) this.writer.flush();
    if (straight && !this.blocked) {
      if (closing) this.link.passClose(this, part);
      else this.write(bytes, !borrowed && isFullRead(bytes));
      return;
    }
    this.queue ??= new Queue();
    this.queue.add(borrowed ? Buffer.from(bytes) : bytes, part, call);
    if (waiting) this.regulate();
    else this.wake();
  }

  /** Sends what may leave now. Safe to call at any time. */
  wake(): void {
    const { queue } = this;
    if (!queue) return;
    if (this.alarm) this.clock.clear(this.alarm);
    while (queue.first && this.sink && !this.blocked && this.send(queue, queue.first));
    const { waiting } = this.link.visit.shared;
    if (queue.first) waiting.add(this);
    else waiting.delete(this);
    this.regulate();
  }

  blockChanged(): void {
    if (this.queue && !this.blocked) this.wake();
    else this.regulate();
  }

  wakeAt(clock: Clock, at: number): void {
    this.alarm ??= createAlarm(() => this.wake());
    this.clock = clock;
    clock.set(this.alarm, at);
  }

  swallow(): void {
    if (this.state === "open") this.state = "swallowing";
    while (this.queue?.first && !isClose(this.queue.first.part)) this.queue.take(this.queue.first.bytes.length);
  }

  /** Makes the sender wait, whatever room the queue has. */
  restrain(restrained: boolean): void {
    this.restrained = restrained;
    if (restrained || this.paused) this.regulate();
  }

  /** Nothing more can be delivered. */
  drop(): void {
    this.state = "dropped";
    this.writer.abandon();
    this.queue?.clear();
    this.wake();
  }

  /** Returns whether to go on to the next bytes. */
  private send(queue: Queue, piece: Queued): boolean {
    if (piece.plannedFor !== this.link.visit.shared.faults) this.plan(piece);
    const now = performance.now();
    if (piece.due > now) {
      if (this.heldForGood) this.link.heldUp();
      else this.wakeAt(fineClock, piece.due);
      return false;
    }
    if (isClose(piece.part)) {
      queue.take(0);
      this.link.passClose(this, piece.part);
      return true;
    }
    let size = piece.bytes.length;
    for (const [, effect] of piece.effects) {
      if (effect.allow) size = effect.allow(piece, size, now);
      if (size === 0) return queue.first !== piece;
    }
    const bytes = queue.take(size);
    for (const [, effect] of piece.effects) effect.alter?.(piece, bytes);
    this.write(bytes);
    for (const [armed, effect] of piece.effects) {
      armed.tally.bytes += size;
      effect.sent?.(piece, size, now);
    }
    return true;
  }

  private plan(piece: Queued): void {
    piece.plannedFor = this.link.visit.shared.faults;
    piece.effects = [];
    piece.due = piece.arrivedAt;
    for (const armed of piece.call.faults(isClose(piece.part))) {
      if (!armed.acts(this.direction)) continue;
      this.effects ??= new WeakMap();
      const effect = this.effects.get(armed) ?? createEffect(armed, this);
      this.effects.set(armed, effect);
      piece.effects.push([armed, effect]);
      const delay = effect.delay?.(piece) ?? 0;
      if (delay > 0) piece.due = Math.max(piece.due, armed.since) + delay;
    }
    this.window = Number.isFinite(piece.due) ? Number.POSITIVE_INFINITY : 0;
  }

  private write(bytes: Buffer, fullRead = false): void {
    this.link.visit.carried(this.direction, bytes.length);
    this.writer.write(bytes, fullRead);
  }

  /** Passes back-pressure on to the sender. */
  private regulate(): void {
    if (this.state === "dropped") return;
    const cost = this.queue?.cost ?? 0;
    const full = this.blocked || this.restrained || (cost > FLOOR && cost > Math.min(this.window, fairShare()));
    if (full) this.source?.pause();
    else if (this.paused) this.source?.resume();
    const relieved = this.paused && !full;
    this.paused = full;
    if (relieved) this.onRelief?.();
  }
}
