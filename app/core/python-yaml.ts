import type { Tags } from "yaml";

/** What Python reads as text, though YAML 1.1 does not: `y`, `n`, a lone `.`, `08`, and a date with one-digit parts. */
const TEXT = /^(?:[yYnN]|[-+]?(?:\.[_.]*|\.?[eE][-+]?\d+|0\d*[89]\d*|0\d*(?::[0-5]?\d)+)|\d{4}-(?:\d-\d\d?|\d\d-\d))$/;

/** Puts Python's reading of plain scalars before the standard's, so that a key named `y` or a path of `.` survives. */
export const asPythonReads = (tags: Tags): Tags => [
  { tag: "tag:yaml.org,2002:str", default: true, test: TEXT, resolve: (text: string) => text },
  ...tags,
];
