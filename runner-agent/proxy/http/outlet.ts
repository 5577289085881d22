import type { Call } from "../call.ts";
import type { Part } from "../effects/effect.ts";
import type { Pipe } from "../stream/pipe.ts";

/** Hands a message's spans to a pipe. While no fault needs to tell them apart, neighbours go as one write. */
export class Outlet {
  /** The read that is being framed, if its bytes are borrowed. */
  borrowed: Buffer | null = null;
  private bytes: Buffer | null = null;
  private from = 0;
  private to = 0;
  private part: Part = "framing";
  private call: Call | null = null;

  constructor(private readonly pipe: Pipe) {}

  add(bytes: Buffer, from: number, to: number, part: Part, call: Call): void {
    if (bytes === this.bytes && from === this.to && call === this.call && !this.pipe.disturbs(call)) {
      this.to = to;
      if (part !== this.part) this.part = "framing";
      return;
    }
    this.flush();
    this.bytes = bytes;
    this.from = from;
    this.to = to;
    this.part = part;
    this.call = call;
  }

  flush(): void {
    const { bytes, from, to, call } = this;
    if (!bytes || !call) return;
    this.bytes = null;
    this.pipe.push(
      to - from === bytes.length ? bytes : bytes.subarray(from, to),
      this.part,
      call,
      bytes === this.borrowed,
    );
  }
}
