import type { Match } from "../../app/core/faults/match.ts";

/** What is known of a call as it starts: an HTTP request's head, a TCP client's first bytes, or a DNS question. */
export interface Subject {
  method?: string;
  path?: string;
  header?(name: string): string[];
  bytes?: Buffer;
  name?: string;
}

/** `*` stands for any text. Each literal part is taken at its first place, so the time is linear. */
function wildcard(pattern: string): (text: string) => boolean {
  const [first = "", ...middle] = pattern.split("*");
  const last = middle.pop();
  if (last === undefined) return (text) => text === pattern;
  return (text) => {
    if (!text.startsWith(first)) return false;
    let from = first.length;
    for (const part of middle) {
      const at = text.indexOf(part, from);
      if (at < 0) return false;
      from = at + part.length;
    }
    return text.length - last.length >= from && text.endsWith(last);
  };
}

/** Heads are read byte for byte, so a pattern is compared as its UTF-8 bytes. */
const asBytes = (text: string) => Buffer.from(text).toString("latin1");

export function compileMatch({ method, path, header = {}, contains, name }: Match): (subject: Subject) => boolean {
  const tests: ((subject: Subject) => boolean)[] = [];
  if (method) tests.push((subject) => subject.method === method);
  if (path) {
    const fits = wildcard(path.replace(/[^!-~]+/g, (text) => encodeURIComponent(Buffer.from(text).toString())));
    const withQuery = path.includes("?");
    tests.push(({ path: seen = "" }) => fits(withQuery ? seen : (seen.split("?", 1)[0] as string)));
  }
  for (const [key, value] of Object.entries(header)) {
    const fits = wildcard(asBytes(value));
    tests.push((subject) => subject.header?.(key).some(fits) ?? false);
  }
  if (contains) tests.push((subject) => subject.bytes?.includes(contains) ?? false);
  if (name) {
    const fits = wildcard(name.replace(/\.$/, ""));
    tests.push((subject) => subject.name !== undefined && fits(subject.name));
  }
  return (subject) => tests.every((test) => test(subject));
}
