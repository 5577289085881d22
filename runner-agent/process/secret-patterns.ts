/** Shorter values occur by chance in any text. */
const SHORTEST = 4;
/** Long secrets are matched piece by piece, which keeps each pattern, and the text held back for it, small. */
const PIECE = 64;

const ESCAPES: Record<string, string> = { "\n": "n", "\r": "r", "\t": "t" };

export interface Pattern {
  regexp: RegExp;
  /** No match is longer. */
  reach: number;
}

/** Patterns for a secret as programs print it: raw, URL-encoded, escaped, in base64 or hex, or one line of it. */
export function patternsFor(secret: string): Pattern[] {
  const password = /^[a-z][\w+.-]*:\/\/[^/:@\s]*:(\S+)@/i.exec(secret)?.[1];
  const bearer = /^(?:bearer|basic|token) +(\S+)$/i.exec(secret)?.[1];
  const lines = secret.split("\n").map((line) => line.trim());
  const parts = [secret.trim(), password, password && decoded(password), bearer, ...lines.filter((l) => l.length >= 8)];
  const plain = [...new Set(parts)].filter((part): part is string => (part?.length ?? 0) >= SHORTEST);
  const encoded = [secret, password, bearer].flatMap((part) => (part ? encodings(part) : []));
  return [
    ...plain.flatMap((text) => compile(text, spellings)),
    // Encoders wrap long lines.
    ...encoded.flatMap((text) => compile(text, (char) => `${base64Char(char)}(?:\\r?\\n|\\\\n)?`)),
  ];
}

function compile(text: string, spell: (char: string) => string): Pattern[] {
  const chars = [...text];
  return Array.from({ length: Math.ceil(chars.length / PIECE) }, (_, index) => {
    // The last piece overlaps the one before, so that it is not short enough to match by chance.
    const start = Math.max(0, Math.min(index * PIECE, chars.length - PIECE));
    const piece = chars.slice(start, start + PIECE);
    const source = piece.map(spell).join("");
    const reach = piece.reduce((sum, char) => sum + (/[a-z\d]/i.test(char) ? 3 : 20), 0);
    return { regexp: new RegExp(source.replace(/\(\?:\\r\?\\n\|\\\\n\)\?$/, ""), "g"), reach };
  });
}

function spellings(char: string): string {
  if (/[a-z\d]/i.test(char)) return char;
  const units = char.split("").map((unit) => unit.charCodeAt(0).toString(16).padStart(4, "0"));
  const literal = units.map((unit) => `\\u${unit}`).join("");
  const forms = [
    `\\\\{0,3}${literal}`,
    [...Buffer.from(char)].map((byte) => `%(?:25)?${anyCase(byte.toString(16).padStart(2, "0"))}`).join(""),
    units.map((unit) => `\\\\{1,2}u${anyCase(unit)}`).join(""),
  ];
  if (ESCAPES[char]) forms.push(`\\\\{1,2}${ESCAPES[char]}`);
  if (char === "\n") forms.push("\\r\\n");
  if (char === " ") forms.push("\\+");
  if (char === "'") forms.push("'\\\\''");
  if ("&<>\"'".includes(char)) forms.unshift("&#?\\w{2,4};");
  return `(?:${forms.join("|")})`;
}

/** Base64 at each of its three alignments, without the characters that depend on its neighbours, and hex. */
function encodings(text: string): string[] {
  const bytes = Buffer.from(text);
  const base64 = [0, 1, 2].map((shift) =>
    Buffer.concat([Buffer.alloc(shift), bytes])
      .toString("base64")
      .slice(Math.ceil((shift * 4) / 3), Math.floor(((shift + bytes.length) * 4) / 3)),
  );
  const hex = bytes.toString("hex");
  return [...base64, hex, hex.toUpperCase()].filter((form) => form.length >= 8);
}

const base64Char = (char: string) => ({ "+": "(?:[+-]|%2[bB])", "/": "(?:\\\\?/|_|%2[fF])" })[char] ?? char;

const anyCase = (hex: string) => hex.replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);

const decoded = (text: string) => new URLSearchParams(`=${text.replaceAll("+", "%2B")}`).get("") ?? text;
