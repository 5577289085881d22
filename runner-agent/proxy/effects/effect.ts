import type { Direction, FaultOf, NetworkFaultType } from "../../../app/core/faults/index.ts";
import type { Armed } from "../armed.ts";
import type { Call } from "../call.ts";
import type { Clock } from "../clock.ts";

/**
 * `data` is TCP bytes or an HTTP body. `framing` is the rest of an HTTP message, and `interim` a 1xx response.
 * `end` and `reset` carry no bytes: they are the sender's close, in its place in the stream.
 */
export type Part = "data" | "framing" | "interim" | "end" | "reset";

export const isClose = (part: Part) => part === "end" || part === "reset";

export interface Piece {
  /** What has yet to leave. */
  bytes: Buffer;
  readonly part: Part;
  readonly call: Call;
  readonly arrivedAt: number;
  /** When its delays are over. */
  due: number;
}

/** What a fault may do to a connection. */
export interface Connection {
  /** Calls are HTTP requests. */
  readonly framed: boolean;
  reset(): void;
  /** Sends what has already left the queues, then closes both sides. */
  close(client?: "reset"): void;
  /** Runs `action` after `ms`, unless the fault or the connection ends first. */
  after(armed: Armed, ms: number, action: () => void): void;
  /** Runs `action` when the fault ends, if the connection is still open. */
  whenLifted(armed: Armed, action: () => void): void;
}

/** What a fault may do to one direction of a connection. */
export interface Lane {
  readonly direction: Direction;
  readonly link: Connection;
  /** How many bytes are worth reading ahead of the first piece. */
  window: number;
  wakeAt(clock: Clock, at: number): void;
  /** Drops all further bytes, for good, so that there can be no gap. */
  swallow(): void;
}

/** One fault at work on one lane. It only ever sees the first piece of the queue, which is why order is kept. */
export interface Effect {
  /** Milliseconds to hold the piece from its arrival. `Infinity` holds it until the fault ends. */
  delay?(piece: Piece): number;
  /** How many of `size` bytes may leave now. Before 0, it has set a wake-up, swallowed the lane or cut the link. */
  allow?(piece: Piece, size: number, now: number): number;
  /** May change the bytes that are about to leave. */
  alter?(piece: Piece, bytes: Buffer): void;
  sent?(piece: Piece, size: number, now: number): void;
}

export type ArmedAs<Type extends NetworkFaultType> = Armed<FaultOf<Type>>;
export type MakeEffect<Type extends NetworkFaultType> = (armed: ArmedAs<Type>, lane: Lane) => Effect;
