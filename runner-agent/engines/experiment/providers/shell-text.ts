// Writes a value into shell code so that it stays text, whatever quotes surround its place.
import { quote } from "../../../process/shell.ts";

const HARMLESS = /^[\w@%+=:,./-]*$/;
const SHELL = /(^|\/)(sh|bash|dash|ash|ksh|mksh|zsh|su|runuser|flock)$/;
/** These join their arguments and hand them to a shell. */
const JOINER = /(^|\/)(eval|ssh|watch|trap)$/;

interface Place {
  /** The earlier words of the command, and the start of this one, without their quotes. */
  words: string[];
  word: string | null;
  quote: "'" | '"' | null;
}

/** Where the end of `code` lies. Null where the rules of quoting are other ones, as in a here-document. */
function placeAfter(code: string): Place | null {
  const fresh = (): Place => ({ words: [], word: null, quote: null });
  const outer: (Place & { backquoted: boolean })[] = [];
  let place = fresh();
  const add = (text: string) => {
    place.word = (place.word ?? "") + text;
  };
  for (let at = 0; at < code.length; at++) {
    const [char = "", next] = [code[at], code[at + 1]];
    if (place.quote === "'") {
      if (char === "'") place.quote = null;
      else add(char);
    } else if (char === "\\") {
      if (next === undefined) return null;
      if (next !== "\n") add(place.quote && !'$`"\\'.includes(next) ? char + next : next);
      at++;
    } else if (char === "$" && next === "{") {
      const plain = /^\$\{[^{}'"`\\$]*\}/.exec(code.slice(at))?.[0];
      if (!plain) return null;
      add(plain);
      at += plain.length - 1;
    } else if (char === "$" && (next === undefined || next === "[" || (next === "'" && !place.quote))) return null;
    else if (char === "`" && outer.at(-1)?.backquoted) place = outer.pop() ?? place;
    else if (char === "`" || (char === "$" && next === "(") || (char === "(" && !place.quote)) {
      if (char === "$") at++;
      if (char !== "`" && code[at + 1] === "(") {
        const sum = /^\(\([^()'"`]*\)\)/.exec(code.slice(at))?.[0];
        if (!sum) return null;
        add("0");
        at += sum.length - 1;
        continue;
      }
      outer.push({ ...place, word: place.word ?? "", backquoted: char === "`" });
      place = fresh();
    } else if (place.quote) {
      if (char === '"') place.quote = null;
      else add(char);
    } else if (char === "'" || char === '"') {
      add("");
      place.quote = char;
    } else if (char === "#" && place.word === null) {
      at = code.indexOf("\n", at) - 1;
      if (at < 0) return null;
    } else if (char === "<" && next === "<") return null;
    else if (char === ")") {
      // A pattern's bracket would be taken for the end of the substitution.
      if (outer.length > 0 && place.words.includes("case")) return null;
      place = outer.pop() ?? fresh();
    } else if (";&|\n".includes(char)) place = fresh();
    else if (" \t<>".includes(char))
      place = { ...place, words: [...place.words, ...(place.word === null ? [] : [place.word])], word: null };
    else add(char);
  }
  return outer.some(({ backquoted }) => backquoted) ? null : place;
}

/** The value as it must be written after `code`, or null where no way is known to be safe. */
export function asShellText(value: string, code: string): string | null {
  if (HARMLESS.test(value)) return value;
  const place = placeAfter(code);
  const text = place && asArgument(value, place.words, place.word ?? "");
  if (!place || text === null) return null;
  if (place.quote === '"') return text.replace(/[$`"\\]/g, "\\$&");
  return place.quote === "'" ? quote(text).slice(1, -1) : quote(text);
}

/** The value as part of an argument that begins with `start`. It needs quoting only if a shell will run that argument. */
export function asArgument(value: string, words: readonly string[], start: string): string | null {
  const joiner = words.findIndex((word) => JOINER.test(word));
  if (joiner >= 0) return asShellText(value, [...words.slice(joiner + 1), start].join(" "));
  const shell = words.findLastIndex((word) => SHELL.test(word));
  const flag = words.findIndex((word, at) => at > shell && /^(-[a-zA-Z]*c[a-zA-Z]*|--command)$/.test(word));
  const isScript = shell >= 0 && flag >= 0 && words.slice(flag + 1).every((word) => /^([-+]|pipefail$)/.test(word));
  return isScript ? asShellText(value, start) : value;
}
