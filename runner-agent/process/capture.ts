import type { Readable } from "node:stream";
import type { Redactor } from "./redactor.ts";

/** Characters of each stream that the caller gets, that are stored as events, and that an error message draws on. */
const [KEPT, RECORDED, TAIL] = [2 ** 20, 2 ** 16, 2 ** 14];
const FLUSH_MS = 250;

const cutMarker = (limit: string) => `\n[output cut at ${limit}]\n`;

/** Keeps a child's output within limits, and hands `record` its start, redacted even where a write splits a secret. */
export function capture(redactor: Redactor, record: ((text: string) => void) | null) {
  let recent = "";
  let trimmed = false;

  function follow(stream: Readable | null): () => string {
    let text = "";
    let sent = record ? 0 : Number.POSITIVE_INFINITY;
    let timer: NodeJS.Timeout | undefined;

    const flush = (ended: boolean) => {
      clearTimeout(timer);
      timer = undefined;
      if (sent >= text.length) return;
      const overflows = text.length > RECORDED;
      const fresh = text.slice(sent, RECORDED);
      const whole = ended && !overflows ? fresh : redactor.settled(fresh);
      sent = overflows ? Number.POSITIVE_INFINITY : sent + whole.length;
      if (whole || overflows) record?.(redactor.redact(whole) + (overflows ? cutMarker("64 KiB") : ""));
    };

    stream?.setEncoding("utf8").on("data", (chunk: string) => {
      if (text.length <= KEPT) text += chunk;
      recent += chunk;
      if (recent.length > 2 * TAIL) [recent, trimmed] = [recent.slice(-TAIL), true];
      if (sent < text.length) timer ??= setTimeout(flush, FLUSH_MS, false);
    });

    return () => {
      flush(true);
      sent = Number.POSITIVE_INFINITY;
      return text.length > KEPT ? redactor.settled(text.slice(0, KEPT)) + cutMarker("1 MiB") : text;
    };
  }

  function tail(): string {
    // Trimming may have cut through a secret, whose end would then go unrecognised.
    const safe = redactor.redact(recent).slice(trimmed ? redactor.reach() : 0);
    return safe.slice(-2000).trimEnd().split("\n").slice(-15).join("\n");
  }

  return { follow, tail };
}
