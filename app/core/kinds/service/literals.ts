import type { Path } from "../../document.ts";
import { FILE_SECRET } from "../../plan.ts";

const WORD = "(?:pass(?:word|wd|phrase)|secret|token|(?:api|private|access|secret)[_-]?key|credentials?)";
/** The name ends with the word, so that `TOKEN_TTL` and `SECRET_FILE` stay in the plan. */
const SECRET_KEY = new RegExp(
  `(?:${WORD}|(?:^|[_-])(?:pass|auth)|[_-](?:pwd|key)|authorization|^cookie|secret_key_base)$`,
  "i",
);
const LITERAL = `(?:'([^'$]+)'|"([^"$\`\\\\]+)"|([^\\s'"$\`\\\\;&|<>()-][^\\s'"$\`\\\\;&|<>()]*)(?=$|[\\s'";&|<>()]))`;

/** In each, whichever group matched is the secret. */
const WITHIN_TEXT = [
  /:\/\/(?:[^/:@\s]|\$\{[^{}]{0,200}\}){0,200}?:((?![^@\s]{0,200}\$[{A-Z_(])[^/\s'"]{1,500})@/dg,
  new RegExp(`(?:${WORD}=|--(?:[a-z]{1,20}-)?(?:password|token|api-key|requirepass) +)${LITERAL}`, "dgi"),
  new RegExp(`"[\\w-]{0,40}${WORD}" *: *"([^"$\\\\]+)"`, "dgi"),
  /(?:authorization|api-key): *(?:(?:bearer|basic|token) +|(?!bearer |basic |token ))([^\s'"$`\\]+)/dgi,
];

/** Where the secrets that are written out in a value stand, in order. `key` is the name that the value has. */
export function literalSecrets(key: string, text: string): [start: number, end: number][] {
  const flag = /^(|true|false|yes|no|on|off|none|0|1)$/i;
  if (SECRET_KEY.test(key) && !text.includes("${") && !flag.test(text)) return [[0, text.length]];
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

/** The value with a reference in place of each secret. The runner reads them from the file again. */
export function withoutLiterals(text: string, path: Path): string {
  const pointer = path.map((key) => `/${String(key).replaceAll("~", "~0").replaceAll("/", "~1")}`).join("");
  let [result, from] = ["", 0];
  for (const [part, [start, end]] of literalSecrets(String(path.at(-1)), text).entries()) {
    result += `${text.slice(from, start)}\${${FILE_SECRET}#${pointer}${part > 0 ? ` ${part}` : ""}}`;
    from = end;
  }
  return result + text.slice(from);
}
