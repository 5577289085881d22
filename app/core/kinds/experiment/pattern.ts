const WORD = "\\p{L}\\p{N}_";
const CLASSES: Record<string, [unicode: string, ascii: string]> = {
  d: ["\\p{Nd}", "0-9"],
  w: [WORD, "A-Za-z0-9_"],
  s: ["\\p{White_Space}\\x1c-\\x1f", " \\t-\\r"],
};
const CONTROLS: Record<string, number> = { a: 7, b: 8, t: 9, n: 10, v: 11, f: 12, r: 13 };
const [START, END] = ["(?<![^])", "(?![^])"];

/** Compiles a regular expression written in Python's syntax. Throws if Python would refuse it. */
export function compilePattern(pattern: string): RegExp {
  let at = 0;
  let groups = 0;
  let atomics = 0;
  const names = new Map<string, number>();
  const take = (syntax: RegExp) => {
    syntax.lastIndex = at;
    const match = syntax.exec(pattern);
    if (match) at = syntax.lastIndex;
    return match;
  };
  const fail = (what: string): never => {
    throw new Error(`${what} at position ${at}`);
  };

  let globals = "";
  for (let set = take(/\(\?([aimsux]+)\)/y); set; set = take(/\(\?([aimsux]+)\)/y)) globals += set[1];
  // Node 20 cannot ignore case in a part of a pattern, so there each letter is spelt in both.
  const scopedCase = /\(\?[a-z-]*i[a-z-]*:/.test(pattern);
  const cases = (text: string, flags: string) =>
    scopedCase && flags.includes("i") ? [...new Set([text, text.toLowerCase(), text.toUpperCase()])] : [text];
  const code = (char: string) => `\\u{${char.codePointAt(0)?.toString(16)}}`;
  const set = (letter: string, flags: string) =>
    `[${letter < "a" ? "^" : ""}${CLASSES[letter.toLowerCase()]?.[flags.includes("a") ? 1 : 0]}]`;
  const atomic = (inner: string) => `(?:(?=(?<a${++atomics}>${inner}))\\k<a${atomics}>)`;

  function character(): string {
    const hex = take(/\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|U([\da-fA-F]{8}))/y);
    if (hex) return String.fromCodePoint(Number.parseInt(hex[1] ?? hex[2] ?? hex[3] ?? "", 16));
    const octal = take(/\\([0-7]{1,3})/y)?.[1];
    if (octal) return String.fromCodePoint(Number.parseInt(octal, 8));
    const [, escaped, plain] = take(/\\(.)|([^\\])/suy) ?? fail("unexpected end");
    if (escaped === undefined || !/[A-Za-z\d]/.test(escaped)) return escaped ?? plain ?? "";
    return String.fromCodePoint(CONTROLS[escaped] ?? fail(`bad escape \\${escaped}`));
  }

  function characterSet(flags: string): string {
    const negated = take(/\^/y);
    const parts: string[] = [];
    do {
      const shorthand = take(/\\([dwsDWS])/y)?.[1];
      if (shorthand) {
        parts.push(set(shorthand, flags));
        continue;
      }
      const low = character();
      const highs = cases(take(/-(?!])/y) ? character() : low, flags);
      const ranges = cases(low, flags).map((from, index) => `${code(from)}-${code(highs[index] ?? from)}`);
      parts.push(`[${ranges.join("")}]`);
    } while (!take(/]/y));
    // A negated shorthand cannot stand inside a set, so it is an alternative to it.
    const plain = parts.flatMap((part) => (part.startsWith("[^") ? [] : part.slice(1, -1))).join("");
    const any = [`[${plain}]`, ...parts.filter((part) => part.startsWith("[^"))].join("|");
    return negated ? `(?:(?!${any})[^])` : `(?:${any})`;
  }

  function group(flags: string): string {
    const reference = take(/\?P=(\w+)\)/y)?.[1];
    if (reference) return `\\k<g${names.get(reference) ?? fail(`unknown group ${reference}`)}>`;
    const [, look, once, name, on, off = ""] =
      take(/\?(?:(<?[=!])|(>)|P<(\w+)>|([aimsux]*)(?:-([imsx]+))?:)|(?!\?)/y) ?? fail("unsupported group");
    const number = look || once || on !== undefined ? 0 : ++groups;
    if (name) names.set(name, number);
    const inner = sequence([...flags, ...(on ?? "")].filter((flag) => !off.includes(flag)).join(""));
    if (!take(/\)/y)) fail("missing )");
    if (once) return atomic(inner);
    return look ? `(?:(?${look}${inner}))` : `(?${number ? `<g${number}>` : ":"}${inner})`;
  }

  function atom(flags: string): string {
    if (take(/\(/y)) return group(flags);
    if (take(/\[/y)) return characterSet(flags);
    if (take(/\./y)) return flags.includes("s") ? "[^]" : "[^\\n]";
    if (take(/\^/y)) return flags.includes("m") ? "(?<![^\\n])" : START;
    if (take(/\$/y)) return flags.includes("m") ? "(?![^\\n])" : `(?=\\n?${END})`;
    if (take(/[*+?]|\{\d+\}|\{\d*,\d*\}/y)) fail("nothing to repeat");
    const [, letter, number] = take(/\\(?:([AZzbBdwsDWS])|(?![0-7]{3})([1-9]\d?))/y) ?? [];
    if (number) return `\\k<g${number}>`;
    if (!letter) return `[${cases(character(), flags).map(code).join("")}]`;
    if (/[AZz]/.test(letter)) return letter === "A" ? START : END;
    if (!/b/i.test(letter)) return set(letter, flags);
    const word = set("w", flags);
    return `(?${letter === "b" ? "=" : "!"}(?<=${word})(?!${word})|(?<!${word})(?=${word}))`;
  }

  function sequence(flags: string): string {
    const skip = () => take(flags.includes("x") ? /(?:\s|#[^\n]*|\(\?#[^)]*\))*/y : /(?:\(\?#[^)]*\))*/y);
    let result = "";
    for (skip(); at < pattern.length && pattern[at] !== ")"; skip()) {
      if (take(/\|/y)) {
        result += "|";
        continue;
      }
      const item = atom(flags);
      skip();
      const [, count = "", mode = ""] = take(/([*+?]|\{\d+\}|\{\d*,\d*\})([?+]?)/y) ?? [];
      const repeated = item + count.replace("{,", "{0,");
      result += mode === "+" ? atomic(repeated) : repeated + mode;
    }
    return result;
  }

  const source = sequence(globals);
  if (at < pattern.length) fail("unbalanced )");
  try {
    return new RegExp(source, globals.includes("i") && !scopedCase ? "iu" : "u");
  } catch (error) {
    // The engine's message quotes the translation, which the author has never seen.
    throw new Error(String(error).split(": ").at(-1)?.toLowerCase());
  }
}
