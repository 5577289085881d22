import { type Pattern, patternsFor } from "./secret-patterns.ts";

export const MASK = "***";

export interface Redactor {
  add(secret: string): void;
  redact(text: string): string;
  /** The start of a stream's text that can be redacted now, whatever follows it. */
  settled(text: string): string;
  /** The most characters that one piece of a secret can take up. */
  reach(): number;
}

export function createRedactor(): Redactor {
  const known = new Set<string>();
  const patterns: Pattern[] = [];
  const reach = () => patterns.reduce((longest, pattern) => Math.max(longest, pattern.reach), 0);

  /** In order. All are found before any is masked, since secrets can overlap. */
  function spans(text: string): [start: number, end: number][] {
    const found: [number, number][] = [];
    for (const { regexp } of patterns) {
      for (let match = regexp.exec(text); match; match = regexp.exec(text)) {
        found.push([match.index, regexp.lastIndex]);
        regexp.lastIndex = match.index + 1;
      }
    }
    const merged: typeof found = [];
    for (const span of found.sort((a, b) => a[0] - b[0])) {
      const last = merged.at(-1);
      if (last && span[0] <= last[1]) last[1] = Math.max(last[1], span[1]);
      else merged.push(span);
    }
    return merged;
  }

  return {
    reach,
    add(secret) {
      if (!known.has(secret)) patterns.push(...patternsFor(secret));
      known.add(secret);
    },
    redact(text) {
      let [result, from] = ["", 0];
      for (const [start, end] of spans(text)) [result, from] = [result + text.slice(from, start) + MASK, end];
      return result + text.slice(from);
    },
    settled(text) {
      const limit = Math.max(0, text.length - reach());
      const cut = spans(text).find(([start, end]) => start < limit && end >= limit)?.[0] ?? limit;
      return text.slice(0, cut).replace(/[\uD800-\uDBFF]$/, "");
    },
  };
}
