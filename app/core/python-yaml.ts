import { type Tags, visit, type Document as Yaml } from "yaml";

/** A number this long is an id, and rounding it would name something else. */
const LONG = /-?(?:9\d{15}|[1-9]\d{16,})/;
/** Plain scalars that the library would turn into something else, and that Python reads as text. */
const TEXTS = [
  /[yYnN]/,
  /[-+]?(?:\.[_.]*|\.?[eE][-+]?\d+)/,
  /[-+]?0(?:[0-7]*[89]\d*|\d*(?::[0-5]?\d)+)/,
  /\d{4}-(?:\d-\d\d?|\d\d-\d)/,
];
/** In YAML, Python's floats need both a dot and a signed exponent, so the commit `12e4567` is text. */
const EXPONENT = /[-+]?(?:\d[\d_]*[eE][-+]?|[\d_]*\.[\d_]*[eE])\d+/;

const anyOf = (...patterns: RegExp[]) => new RegExp(`^(?:${patterns.map(({ source }) => source).join("|")})$`);

/** Puts Python's reading of YAML 1.1 before the standard's, so that a key named `y` or a path of `.` survives. */
export function asPythonReads(text: string) {
  const isJson = /^\s*\{\s*"/.test(text);
  const test = anyOf(LONG, ...TEXTS, ...(isJson ? [] : [EXPONENT]));
  return (tags: Tags): Tags => [
    { tag: "tag:yaml.org,2002:str", default: true, test, resolve: (written: string) => written },
    ...tags,
  ];
}

/** A number that JSON cannot carry as Python has it, in Python's spelling: `1.0`, or a whole number past 2^53. */
export interface Exact {
  $number: string;
}

export function asFloat(value: number): Exact | number {
  if (!Number.isInteger(value)) return value;
  return { $number: Math.abs(value) < 1e16 ? value.toFixed(1) : value.toExponential() };
}

/** Turns each such number in the document into an `Exact`. False if there was none. */
export function markExact(yaml: Yaml): boolean {
  const long = anyOf(LONG);
  let found = false;
  visit(yaml, {
    Scalar(role, node) {
      const { value, source = "" } = node;
      if (role === "key" || node.type !== "PLAIN" || node.tag) return;
      if (typeof value === "number" && /^[^x]*[.e]/i.test(source)) node.value = asFloat(value);
      else if (long.test(source)) node.value = { $number: source };
      found ||= node.value !== value;
    },
  });
  return found;
}
