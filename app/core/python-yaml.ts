import type { Tags } from "yaml";

/** Plain scalars that the library would turn into something else. */
const TEXTS = [
  // Python reads all of these as text.
  /[yYnN]/,
  /[-+]?(?:\.[_.]*|\.?[eE][-+]?\d+)/,
  /[-+]?0(?:[0-7]*[89]\d*|\d*(?::[0-5]?\d)+)/,
  /\d{4}-(?:\d-\d\d?|\d\d-\d)/,
  // A number this long is an id, and rounding it would name something else.
  /-?(?:9\d{15}|[1-9]\d{16,})/,
];
const test = new RegExp(`^(?:${TEXTS.map(({ source }) => source).join("|")})$`);

/** Puts Python's reading of YAML 1.1 before the standard's, so that a key named `y` or a path of `.` survives. */
export const asPythonReads = (tags: Tags): Tags => [
  { tag: "tag:yaml.org,2002:str", default: true, test, resolve: (text: string) => text },
  ...tags,
];
