import type { Socket } from "node:net";
import { Batch } from "./batch.ts";
import { EMPTY } from "./queue.ts";

export interface WriterOwner {
  sink: Socket | null;
  /** `blocked` has changed. */
  blockChanged(): void;
}

/** Writes to a socket, and knows whether the kernel has taken all of it. */
export class Writer {
  /** The sink has not taken the last write yet. Its source must stay paused, since that write may be of borrowed bytes. */
  blocked = false;
  private batch: Batch | null = null;

  constructor(private readonly owner: WriterOwner) {}

  /** A `fullRead` may wait for the next ones until the turn ends, and is freed once it is written. */
  write(bytes: Buffer, fullRead: boolean): void {
    const sink = this.owner.sink as Socket;
    if (fullRead) this.batch ??= new Batch(() => this.flush());
    const gathered = fullRead && this.batch?.gather(sink, bytes);
    sink.write(bytes);
    if (!gathered) this.handOver(sink);
  }

  flush(): void {
    if (this.batch?.gathering) this.handOver(this.owner.sink as Socket);
  }

  /** Sends what it has gathered, and waits for nothing. */
  abandon(): void {
    this.batch?.send();
    this.batch?.release(false);
  }

  private handOver(sink: Socket): void {
    this.batch?.send();
    if (sink.writableLength === 0) {
      this.batch?.release(true);
      return;
    }
    this.blocked = true;
    this.owner.blockChanged();
    // An empty write reports when the one before it is done, at no cost to the writes that finish at once.
    sink.write(EMPTY, (error) => {
      this.batch?.release(!error);
      if (error) return;
      this.blocked = false;
      this.owner.blockChanged();
    });
  }
}
