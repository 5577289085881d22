import type { Socket } from "node:net";

/** Node reads an accepted socket this much at a time, each time into new memory. */
const FULL_READ = 64 * 2 ** 10;
const READS_A_BATCH = 16;
/** A batch is held for as long as its reader stalls, so only a few may be out. */
const MOST_BATCHES = 16;

let batchesOut = 0;

// Memory that is transferred to a closed port is freed at once, and so serves the next read. Left to the garbage
// collector, it goes back to the system in bulk, and every read pays for fresh pages.
const { port1: bin } = new MessageChannel();
bin.close();

/** These bytes are the whole of a full read, so more are likely to follow at once. */
export const isFullRead = (bytes: Buffer) => bytes.length === FULL_READ && bytes.buffer.byteLength === FULL_READ;

/** Joins the writes of a bulk transfer into one system call, within one turn of the event loop. */
export class Batch {
  private corked: Socket | null = null;
  private reads: ArrayBuffer[] = [];

  /** `flush` is called as the turn ends, and must call `send`. */
  constructor(private readonly flush: () => void) {}

  get gathering(): boolean {
    return this.corked !== null;
  }

  /** Takes over a full read that is about to be written to `sink`. Returns whether that write waits for more. */
  gather(sink: Socket, read: Buffer): boolean {
    if (!this.corked) {
      if (batchesOut >= MOST_BATCHES) return false;
      batchesOut++;
      this.corked = sink;
      sink.cork();
      setImmediate(this.flush);
    }
    return this.reads.push(read.buffer as ArrayBuffer) < READS_A_BATCH;
  }

  send(): void {
    this.corked?.uncork();
    this.corked = null;
  }

  /** Reads that a write may still be using are left to the garbage collector. */
  release(written: boolean): void {
    if (this.reads.length === 0) return;
    if (written) bin.postMessage(null, this.reads);
    this.reads = [];
    batchesOut--;
  }
}
