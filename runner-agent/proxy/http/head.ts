import { BadMessage, FIELDS, type Framing } from "../../http/framer.ts";
import type { Subject } from "../matcher.ts";

const REQUEST = new RegExp(`^[!#$%&'*+.^_\`|~\\w-]+ [!-~\\x80-\\xff]+ HTTP/1\\.[01]\\r\\n${FIELDS}`);
const RESPONSE = new RegExp(`^HTTP/1\\.[01] [1-9]\\d\\d(?: [\\t -~\\x80-\\xff]*)?\\r\\n${FIELDS}`);
const TELLING = /\n(?:content-length|transfer-encoding|upgrade):/gi;

const isBlank = (code: number) => code === 32 || code === 9;

/** The value that starts at `from`, without the spaces and tabs round it. */
function valueAt(text: string, from: number): string {
  let start = from;
  let end = text.indexOf("\r", from);
  while (isBlank(text.charCodeAt(start))) start++;
  while (end > start && isBlank(text.charCodeAt(end - 1))) end--;
  return text.slice(start, end);
}

/** A head, kept as its text with one character for each byte. Only what frames the body is read at once. */
class Head {
  protected length: number | null = null;
  protected coding: string | null = null;
  upgrade = false;

  constructor(readonly text: string) {
    TELLING.lastIndex = 0;
    while (TELLING.test(text)) {
      const value = valueAt(text, TELLING.lastIndex);
      // The three names end in different letters.
      const letter = text.charCodeAt(TELLING.lastIndex - 2) | 0x20;
      if (letter === 0x68) {
        if (this.length !== null) throw new BadMessage("Content-Length is given twice");
        if (!/^\d{1,15}$/.test(value)) throw new BadMessage("Content-Length is not a number");
        this.length = Number(value);
      } else if (letter === 0x67) this.coding = this.coding === null ? value : `${this.coding},${value}`;
      else this.upgrade = true;
    }
    if (this.coding !== null && this.length !== null) {
      throw new BadMessage("both Content-Length and Transfer-Encoding are given");
    }
  }

  /** Every value of a field. `name` is in lower case. */
  header(name: string): string[] {
    const lower = this.text.toLowerCase();
    const values = [];
    for (let at = lower.indexOf(`\n${name}:`); at >= 0; at = lower.indexOf(`\n${name}:`, at + 1)) {
      values.push(valueAt(this.text, at + name.length + 2));
    }
    return values;
  }

  protected chunked(oldVersion: boolean): "chunked" {
    const codings = (this.coding ?? "").toLowerCase().split(",");
    const names = codings.map((coding) => valueAt(`${coding}\r`, 0));
    if (oldVersion) throw new BadMessage("HTTP/1.0 has no Transfer-Encoding");
    if (names.indexOf("chunked") !== names.length - 1) throw new BadMessage("Transfer-Encoding must end in chunked");
    return "chunked";
  }
}

export class RequestHead extends Head implements Subject {
  readonly method: string;
  readonly framing: Framing;

  constructor(text: string) {
    if (!REQUEST.test(text)) throw new BadMessage("this is not a well-formed HTTP/1.1 request");
    super(text);
    this.method = text.slice(0, text.indexOf(" "));
    this.framing = this.coding === null ? (this.length ?? 0) : this.chunked(this.oldVersion);
    if (this.method === "CONNECT") this.upgrade = true;
  }

  get oldVersion(): boolean {
    return this.text[this.text.indexOf("\r") - 1] === "0";
  }

  /** With its query. */
  get path(): string {
    const from = this.method.length + 1;
    return this.text.slice(from, this.text.indexOf(" ", from)).replace(/^https?:\/\/[^/?]*/i, "") || "/";
  }

  withHost(authority: string): Buffer {
    const rest = this.text.replace(/\r\nhost:[^\r]*/gi, "");
    const firstLine = rest.indexOf("\r");
    return Buffer.from(`${rest.slice(0, firstLine)}\r\nHost: ${authority}${rest.slice(firstLine)}`, "latin1");
  }
}

export class ResponseHead extends Head {
  readonly status: number;

  constructor(text: string) {
    if (!RESPONSE.test(text)) throw new BadMessage("this is not a well-formed HTTP/1.1 response");
    super(text);
    this.status = Number(text.slice(9, 12));
  }

  framingFor(method: string): Framing {
    if (!hasBody(method, this.status)) return 0;
    return this.coding === null ? (this.length ?? "until-close") : this.chunked(this.text[7] === "0");
  }
}

export const hasBody = (method: string, status: number) =>
  status >= 200 && status !== 204 && status !== 304 && method !== "HEAD";
