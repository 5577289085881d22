/** A message that two readers could split in different places. It is never forwarded. */
export class BadMessage extends Error {}

/** A length in bytes, or how the end is found. */
export type Framing = number | "chunked" | "until-close";

/** The most that a head, a chunk's size line or the trailers may take, in KiB. */
const HEAD_LIMITS = { strict: 64, lenient: 256 };

export interface FramerEvents {
  /** A whole head. Returns how its body is framed, or throws a `BadMessage`. Its bytes follow as `framing`. */
  head(text: string): Framing;
  /** Every byte of a message is reported once, in order, and only after it has been checked. */
  span(bytes: Buffer, from: number, to: number, part: "data" | "framing"): void;
  end(): void;
}

type State = "head" | "body" | "size" | "chunk" | "chunk-end" | "trailers";

// Whole lines only, so a bare CR or LF, a folded line or a space before the colon cannot match.
export const FIELDS = "(?:[!#$%&'*+.^_`|~\\w-]+:[\\t -~\\x80-\\xff]*\\r\\n)*\\r\\n$";
const TRAILERS = new RegExp(`^${FIELDS}`);
const SIZE_LINE = /^([\da-f]{1,13})(?:[ \t]*;[\t -~\x80-\xff]*)?\r\n$/i;
const [CR, LF] = [13, 10];

/** Finds where HTTP/1.1 messages begin and end in a stream, without changing or copying their bodies. */
export class Framer {
  /** Set in `end` to make `feed` stop after that message. */
  suspended = false;
  private state: State = "head";
  private left = 0;
  /** The start of a head or a line that an earlier read left unfinished. */
  private partial = "";
  /** How many bytes the unfinished line has so far. */
  private lineLength = 0;
  private readonly limit: number;

  /** What is forwarded is read strictly, so that no other reader can split it elsewhere. A client may be lenient. */
  constructor(
    private readonly events: FramerEvents,
    private readonly manner: keyof typeof HEAD_LIMITS = "strict",
  ) {
    this.limit = HEAD_LIMITS[manner] * 1024;
  }

  get inBody(): boolean {
    return this.state !== "head";
  }

  /** From here on the stream is no longer HTTP, and all of it is data. */
  tunnel(): void {
    this.state = "body";
    this.left = Number.POSITIVE_INFINITY;
  }

  /** Returns how many of the first `length` bytes it took: all of them, unless it is suspended. */
  feed(bytes: Buffer, length = bytes.length): number {
    let at = 0;
    while (at < length && !this.suspended) {
      const inData = this.state === "body" || this.state === "chunk";
      at = inData ? this.readData(bytes, at, length) : this.readText(bytes, at, length);
    }
    return at;
  }

  private readData(bytes: Buffer, from: number, length: number): number {
    const to = Math.min(length, from + this.left);
    this.left -= to - from;
    this.events.span(bytes, from, to, "data");
    if (this.left > 0) return to;
    if (this.state === "chunk") this.state = "chunk-end";
    else this.finish();
    return to;
  }

  private readText(bytes: Buffer, from: number, length: number): number {
    const { partial, state } = this;
    if (state === "head" && partial === "") {
      const first = bytes[from] as number;
      // Some clients send a spare line end after a body.
      if (first === CR || first === LF) return from + 1;
      if (first < 0x21 || first > 0x7e)
        throw new BadMessage("this is not HTTP. For TLS or binary traffic, use tcp mode");
    }
    const end = this.findEnd(bytes, from, length, state === "head" || state === "trailers");
    const to = end < 0 ? length : end;
    if (partial.length + to - from > this.limit)
      throw new BadMessage(`the head is over the limit of ${this.limit / 1024} KiB`);
    const text = partial + bytes.toString("latin1", from, to);
    this.partial = end < 0 ? text : "";
    if (end < 0) return to;

    const done = this.accept(text);
    if (partial === "") this.events.span(bytes, from, to, "framing");
    else this.events.span(Buffer.from(text, "latin1"), 0, text.length, "framing");
    if (done) this.finish();
    return to;
  }

  /** Just past the first line end or, for a `block`, the first empty line. -1 if it has not come yet. */
  private findEnd(bytes: Buffer, from: number, length: number, block: boolean): number {
    let lineStart = from - this.lineLength;
    for (let at = from; at < length; at++) {
      if (bytes[at] !== LF) continue;
      if (!block || at - lineStart <= 1) {
        this.lineLength = 0;
        return at + 1;
      }
      lineStart = at + 1;
    }
    this.lineLength = length - lineStart;
    return -1;
  }

  /** Checks a finished head or line and moves on. Returns whether the message ends with it. */
  private accept(text: string): boolean {
    if (this.state === "head") {
      const framing = this.events.head(text);
      this.state = framing === "chunked" ? "size" : "body";
      this.left = typeof framing === "number" ? framing : Number.POSITIVE_INFINITY;
      return framing === 0;
    }
    const strict = this.manner === "strict";
    if (this.state === "trailers") {
      if (strict && !TRAILERS.test(text)) throw new BadMessage("the trailers are not well-formed");
      return true;
    }
    const line = strict ? text : `${text.trimEnd()}\r\n`;
    if (this.state === "chunk-end") {
      if (line !== "\r\n") throw new BadMessage("a chunk is longer than its size");
      this.state = "size";
      return false;
    }
    const size = SIZE_LINE.exec(line)?.[1];
    if (!size) throw new BadMessage("a chunk's size is not well-formed");
    this.left = Number.parseInt(size, 16);
    this.state = this.left > 0 ? "chunk" : "trailers";
    return false;
  }

  private finish(): void {
    this.state = "head";
    this.events.end();
  }
}
