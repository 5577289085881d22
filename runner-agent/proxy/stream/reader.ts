import type { OnReadOpts } from "node:net";
import { BUDGET, FLOOR, held } from "./memory.ts";

const SLAB_BYTES = 2 ** 20;
const MOST_SLABS = 16;

/** Every quiet socket reads here, and its bytes are copied out at once. */
const scratch = Buffer.allocUnsafeSlow(64 * 2 ** 10);
const meagre = scratch.subarray(0, FLOOR);

const spareSlabs: Buffer[] = [];
let slabsOut = 0;

/**
 * Reads an outgoing socket without allocating for each read. A socket that fills the scratch buffer borrows a large
 * slab of its own, whose bytes are handed on uncopied, and gives it back as soon as its reads are small again.
 */
export class Reader implements OnReadOpts {
  private slab: Buffer | null = null;

  /** `borrowed` bytes are overwritten by the next read: copy them, or keep the socket paused while they are in use. */
  constructor(readonly deliver: (bytes: Buffer, borrowed: boolean) => void) {}

  readonly buffer = (): Buffer => this.slab ?? (held.bytes < BUDGET ? scratch : meagre);

  readonly callback = (size: number, into: Uint8Array): boolean => {
    if (into === this.slab && size >= FLOOR && held.bytes < BUDGET) {
      this.deliver(this.slab.subarray(0, size), true);
      return true;
    }
    const copy = Buffer.allocUnsafe(size);
    (into as Buffer).copy(copy, 0, 0, size);
    if (this.slab) this.release(true);
    else if (size === scratch.length && slabsOut < MOST_SLABS) {
      slabsOut++;
      this.slab = spareSlabs.pop() ?? Buffer.allocUnsafeSlow(SLAB_BYTES);
    }
    this.deliver(copy, false);
    return true;
  };

  /** A slab that a write may still be reading is left to the garbage collector. */
  release(reusable: boolean): void {
    if (!this.slab) return;
    if (reusable) spareSlabs.push(this.slab);
    this.slab = null;
    slabsOut--;
  }
}
