import type { BodySearch } from "./body.ts";

const MAX_HEAD_BYTES = 256 * 1024;
const STATUS_LINE = /^HTTP\/1\.([01]) ([1-9]\d\d)(?:[ \r\n])/;
const END_OF_HEAD = /\n\r?\n/;
const CONTENT_LENGTH = /\ncontent-length:[ \t]*([^\r\n]*)/i;
const CHUNKED = /\ntransfer-encoding:[^\r\n]*chunked[ \t]*\r?\n/i;
const CLOSE = /\nconnection:[^\r\n]*close/i;
const KEEP_ALIVE = /\nconnection:[^\r\n]*keep-alive/i;
const COMPRESSED = /\ncontent-encoding:[ \t]*(?!identity)\w/i;
const CHUNK_SIZE = /^([0-9a-f]{1,12})[ \t]*(?:;.*)?$/i;

type State = "head" | "body" | "chunk-size" | "chunk" | "chunk-end" | "trailers" | "until-close" | "done" | "invalid";

/** Finds the status and the end of one HTTP/1.x reply. Bodies are counted past, never kept. */
export class ReplyReader {
  state: State = "head";
  status = 0;
  /** The connection can carry another request. */
  reusable = false;
  /** Shown the body as it passes. */
  search: BodySearch | null = null;
  /** The body cannot be searched. Known only when there is a search. */
  compressed = false;
  private bodiless = false;
  private text = "";
  private left = 0;

  begin(bodiless: boolean, search: BodySearch | null = null): void {
    this.search = search;
    this.state = "head";
    this.bodiless = bodiless;
    this.text = "";
  }

  /** Reads the first `length` bytes of `bytes`, and keeps no reference to them. */
  push(bytes: Buffer, length: number): State {
    let at = 0;
    while (at < length && this.state !== "invalid") {
      if (this.state === "done") {
        // More than was announced: whatever follows would be taken for the next reply.
        this.reusable = false;
        break;
      }
      if (this.state === "head") at = this.readHead(bytes, at, length);
      else if (this.state === "body" || this.state === "chunk" || this.state === "until-close")
        at = this.skip(bytes, at, length);
      else at = this.readLine(bytes, at, length);
      if (this.text.length > MAX_HEAD_BYTES) this.state = "invalid";
    }
    return this.state;
  }

  private readHead(bytes: Buffer, at: number, length: number): number {
    // A kilobyte at a time, so that a large body is not turned into text along with its head.
    const stop = Math.min(length, at + 1024);
    const before = this.text.length;
    const text = this.text + bytes.toString("latin1", at, stop);
    const end = END_OF_HEAD.exec(text);
    if (!end) {
      this.text = text;
      if (!"HTTP/1.".startsWith(text.slice(0, 7))) this.state = "invalid";
      return stop;
    }
    const size = end.index + end[0].length;
    this.text = "";
    this.state = this.afterHead(text.slice(0, size));
    return at + size - before;
  }

  private afterHead(head: string): State {
    const line = STATUS_LINE.exec(head);
    if (!line) return "invalid";
    const status = Number(line[2]);
    if (status < 200 && status !== 101) return "head";
    this.status = status;
    this.compressed = this.search !== null && COMPRESSED.test(head);
    this.reusable = status !== 101 && (line[1] === "1" ? !CLOSE.test(head) : KEEP_ALIVE.test(head));
    if (this.bodiless || status === 101 || status === 204 || status === 304) return "done";
    if (CHUNKED.test(head)) return "chunk-size";
    const length = CONTENT_LENGTH.exec(head)?.[1];
    this.left = Infinity;
    if (length === undefined) return "until-close";
    if (!/^\d{1,15}[ \t]*$/.test(length)) return "invalid";
    this.left = Number(length);
    return this.left === 0 ? "done" : "body";
  }

  private skip(bytes: Buffer, at: number, length: number): number {
    const taken = Math.min(this.left, length - at);
    this.search?.push(bytes.subarray(at, at + taken));
    this.left -= taken;
    if (this.left === 0) this.state = this.state === "body" ? "done" : "chunk-end";
    return at + taken;
  }

  private readLine(bytes: Buffer, at: number, length: number): number {
    let end = at;
    while (end < length && bytes[end] !== 10) end++;
    const text = this.text + bytes.toString("latin1", at, end);
    this.text = end === length ? text : "";
    if (end < length) this.state = this.afterLine(text.trimEnd());
    return end + 1;
  }

  private afterLine(line: string): State {
    if (this.state === "trailers") return line === "" ? "done" : "trailers";
    if (this.state === "chunk-end") return line === "" ? "chunk-size" : "invalid";
    const size = CHUNK_SIZE.exec(line)?.[1];
    if (size === undefined) return "invalid";
    this.left = Number.parseInt(size, 16);
    return this.left === 0 ? "trailers" : "chunk";
  }
}
