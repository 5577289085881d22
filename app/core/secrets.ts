import type { Path } from "./document.ts";
import { FILE_SECRET } from "./plan.ts";

const WORD =
  "(?:pass(?:word|wd|phrase)|secret|token|(?:api|private|access|secret|signing|encryption|master)[_-]?key|credentials?)";
/** The name ends with the word, so that `TOKEN_TTL` and `SECRET_FILE` stay in the plan. */
const SECRET_KEY = new RegExp(
  `(?:${WORD}|(?:^|[_-])(?:pass|auth)|[_-]pwd|authorization|^cookie|secret_key_base)$`,
  "i",
);
const LITERAL = `(?:'([^'$]+)'|"([^"$\`\\\\]+)"|([^\\s'"$\`\\\\;&|<>()-][^\\s'"$\`\\\\;&|<>()]*)(?=$|[\\s'";&|<>()]))`;

/** In each, whichever group matched is the secret. */
const WITHIN_TEXT = [
  /:\/\/(?:[^/:@\s]|\$\{[^{}]{0,200}\}){0,200}?:((?!\$[A-Z_(]|\d+[?#]|[^@\s]{0,200}\$\{)[^/\s'"]{1,500})@/dg,
  new RegExp(`(?:${WORD}=|--(?:[a-z]{1,20}-)?(?:password|token|api-key|requirepass) +)${LITERAL}`, "dgi"),
  new RegExp(`"[\\w-]{0,40}${WORD}" *: *"([^"$\\\\]+)"`, "dgi"),
  /(?:authorization|api-key): *(?:(?:bearer|basic|token) +|(?!bearer |basic |token ))([^\s'"$`\\]+)/dgi,
];

/** Where the secrets that are written out in a value stand, in order. `key` is the name that the value has. */
export function literalSecrets(key: string, text: string): [start: number, end: number][] {
  const flag = /^(|true|false|yes|no|on|off|none|0|1)$/i;
  // `STRIPE_KEY` and `CACHE_KEY` differ only in what they hold, and a key that is a path names a file.
  const named = SECRET_KEY.test(key) || (/[_-]key$/i.test(key) && /^[\w+/=.-]{16,}$/.test(text));
  const path = /key$/i.test(key) && /^[.~]*\/[\w./-]*\.\w+$/.test(text);
  if (named && !path && !text.includes("${") && !flag.test(text)) return [[0, text.length]];
  const spans = WITHIN_TEXT.flatMap((pattern) =>
    [...text.matchAll(pattern)].flatMap((match) => match.indices?.slice(1).filter((span) => span !== undefined) ?? []),
  ).filter(([start, end]) => !flag.test(text.slice(start, end)));
  let reached = 0;
  return spans
    .sort((a, b) => a[0] - b[0])
    .filter(([start, end]) => {
      if (start < reached) return false;
      reached = end;
      return true;
    });
}

/** The name of a secret that stays in a local file. `file` is relative to the study's folder, and empty for the study itself. */
export const fileSecret = (file: string, path: Path): string =>
  `${FILE_SECRET}${file}#${path.map((key) => `/${String(key).replaceAll("~", "~0").replaceAll("/", "~1")}`).join("")}`;

/** The value with a reference in place of each secret. The runner reads them from the file again. */
export function withoutLiterals(text: string, path: Path): string {
  let [result, from] = ["", 0];
  for (const [part, [start, end]] of literalSecrets(String(path.at(-1)), text).entries()) {
    result += `${text.slice(from, start)}\${${fileSecret("", path)}${part > 0 ? ` ${part}` : ""}}`;
    from = end;
  }
  return result + text.slice(from);
}
