import { BadMessage, Framer, type FramerEvents, type Framing } from "../http/framer.ts";
import type { BodySearch } from "./body.ts";

const STATUS_LINE = /^HTTP\/1\.[01] [1-9]\d\d[ \r\n]/;
const CONTENT_LENGTH = /\ncontent-length:[ \t]*([^\r\n]*)/i;
const CHUNKED = /\ntransfer-encoding:[^\r\n]*chunked[ \t]*\r?\n/i;
const CLOSE = /\nconnection:[^\r\n]*close/i;
const KEEP_ALIVE = /\nconnection:[^\r\n]*keep-alive/i;
const COMPRESSED = /\ncontent-encoding:[ \t]*(?!identity)\w/i;
const LETTER_H = 72;

type State = "awaited" | "begun" | "until-close" | "done" | "invalid";

/** Finds the status and the end of each reply on a connection, as leniently as clients do. Bodies are never kept. */
export class ReplyReader implements FramerEvents {
  state: State = "awaited";
  status = 0;
  /** The connection can carry another request. */
  reusable = false;
  /** Shown the body as it passes. */
  search: BodySearch | null = null;
  /** The body cannot be searched. Known only when there is a search. */
  compressed = false;
  private bodiless = false;
  private readonly framer = new Framer(this, "lenient");

  begin(bodiless: boolean, search: BodySearch | null = null): void {
    this.search = search;
    this.state = "awaited";
    this.bodiless = bodiless;
    this.framer.suspended = false;
  }

  /** Reads the first `length` bytes of `bytes`, and keeps no reference to them. */
  push(bytes: Buffer, length: number): State {
    // Another protocol's greeting may never have the empty line that ends a head.
    if (this.state === "awaited") this.state = bytes[0] === LETTER_H ? "begun" : "invalid";
    try {
      // More than was announced: whatever follows would be taken for the next reply.
      if (this.state !== "invalid" && this.framer.feed(bytes, length) < length) this.reusable = false;
    } catch (error) {
      if (!(error instanceof BadMessage)) throw error;
      this.state = "invalid";
    }
    return this.state;
  }

  head(text: string): Framing {
    if (!STATUS_LINE.test(text)) throw new BadMessage("this is not an HTTP/1.1 response");
    const status = Number(text.slice(9, 12));
    this.status = status;
    this.compressed = this.search !== null && COMPRESSED.test(text);
    this.reusable = status !== 101 && (text[7] === "1" ? !CLOSE.test(text) : KEEP_ALIVE.test(text));
    if (this.bodiless || status < 200 || status === 204 || status === 304) return 0;
    if (CHUNKED.test(text)) return "chunked";
    const length = CONTENT_LENGTH.exec(text)?.[1];
    if (length === undefined) {
      this.state = "until-close";
      return "until-close";
    }
    if (!/^\d{1,15}[ \t]*$/.test(length)) throw new BadMessage("Content-Length is not a number");
    return Number(length);
  }

  span(bytes: Buffer, from: number, to: number, part: "data" | "framing"): void {
    if (part === "data") this.search?.push(bytes.subarray(from, to));
  }

  end(): void {
    const interim = this.status < 200 && this.status !== 101;
    if (interim) return;
    this.state = "done";
    this.framer.suspended = true;
  }
}
