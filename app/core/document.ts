import {
  Composer,
  CST,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  Parser,
  type Scalar,
  visit,
  type Document as Yaml,
} from "yaml";
import { messageOf, Refusal } from "./errors.ts";
import { asPythonReads, markExact } from "./python-yaml.ts";

export const LIMITS = { fileBytes: 2 ** 20, depth: 64, aliases: 100, bodyBytes: 4 * 2 ** 20 };

export type Path = readonly PropertyKey[];

/** A parsed YAML or JSON file that remembers where each value was written. */
export interface Document {
  value: unknown;
  /** The same value, with an `Exact` for each number that JSON would change. */
  exact(): unknown;
  /** The same value, with the text that was written for each number or boolean that would print otherwise, like `1.10`. */
  spelt(): unknown;
  /** A validation error that points at `path`, or at its nearest ancestor in the file. */
  refuse(path: Path, message: string, type?: string): Refusal;
}

/** Any value that can be refused at a path, whether or not it comes from a file. */
export type Refusable = Pick<Document, "value" | "refuse">;

export interface ParseOptions {
  /** YAML 1.1 reads `yes` and `on` as booleans, as Python's tools do. */
  version?: "1.1" | "1.2";
  /** False lets the last of two equal keys win. */
  uniqueKeys?: boolean;
}

export function parseDocument(raw: string, options: ParseOptions = {}): Document {
  if (raw.length > LIMITS.fileBytes || new TextEncoder().encode(raw).length > LIMITS.fileBytes) throw tooLarge();
  const text = raw.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  const value = plainJson(text);
  if (!value) return parseYaml(text, options);
  const same = () => value;
  return {
    value,
    exact: same,
    spelt: same,
    refuse: (path, message, type) => parseYaml(text, options).refuse(path, message, type),
  };
}

/**
 * JSON.parse is many times as fast as the YAML reader, and agrees with it on a text that prints back as it was
 * written: that one has no key twice, and no number with a spelling to keep.
 */
function plainJson(text: string): unknown {
  try {
    const value = JSON.parse(text);
    const compact = text.replace(/("[^"\\]*(?:\\.[^"\\]*)*")|\s+/g, "$1");
    if (JSON.stringify(value) !== compact || /[:,[]-?[\d.]*(\d{16}|\de)|"<<"/.test(compact)) return undefined;
    return toValue({ toJS: () => value }, (type) => new Refusal({ stage: "load", type, message: "" }));
  } catch {
    // The YAML reader will say what is wrong, and where.
    return undefined;
  }
}

function parseYaml(text: string, options: ParseOptions): Document {
  const lines = new LineCounter();
  const place = (offset: number) => {
    const { line, col } = lines.linePos(offset);
    return { line, column: col };
  };
  const fail = (type: string, message: string, offset: number) =>
    new Refusal({ stage: "load", type, message, ...place(offset) });

  const tokens = tokensOf(text, lines, fail);
  for (const token of tokens) checkShape(token, fail);
  // The library's own check for equal keys is quadratic, so ours replaces it.
  const composer = new Composer({
    version: options.version ?? "1.2",
    customTags: options.version === "1.1" ? asPythonReads(text) : null,
    merge: true,
    uniqueKeys: false,
    logLevel: "silent",
  });
  const [yaml, second] = [...composer.compose(tokens, true)].filter((part, index) => index === 0 || !isBlank(part));
  if (!yaml || isBlank(yaml)) throw fail("empty-file", "The file is empty.", 0);
  if (second) throw fail("syntax-error", "The file holds a second YAML document. Keep one to a file.", second.range[0]);
  const [error] = yaml.errors;
  if (error) throw fail("syntax-error", explain(error.message, text, error.pos[0]), error.pos[0]);
  if (options.uniqueKeys !== false) checkKeys(yaml.contents, fail);

  const value = toValue(yaml, fail);
  let exact: unknown;
  return {
    value,
    exact: () => (exact ??= markExact(yaml) ? toValue(yaml, fail) : value),
    spelt: () => respelt(yaml, fail) ?? value,
    refuse: (path, message, type = "invalid-study") =>
      new Refusal({
        stage: "validation",
        type,
        message: path.length > 0 ? `${formatPath(path)}: ${message}` : message,
        ...place(offsetOf(yaml, path)),
      }),
  };
}

export const tooLarge = () =>
  new Refusal({ stage: "load", type: "file-too-large", message: "The file is over the limit of 1 MiB." });

export function formatPath(path: Path): string {
  return path.map((key, at) => (typeof key === "number" ? `[${key}]` : `${at ? "." : ""}${String(key)}`)).join("");
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

type Fail = (type: string, message: string, offset: number) => Refusal;

const isBlank = ({ contents, errors }: Yaml) =>
  errors.length === 0 && (contents === null || (isScalar(contents) && contents.source === ""));

const tooDeep = (fail: Fail, offset: number) =>
  fail("too-deep", `Nesting is over the limit of ${LIMITS.depth}.`, offset);

/** Stops as soon as nesting is surely too deep: a megabyte of brackets would otherwise take half a gigabyte. */
function tokensOf(text: string, lines: LineCounter, fail: Fail): CST.Token[] {
  const parser = new Parser(lines.addNewLine);
  const tokens: CST.Token[] = [];
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    tokens.push(...parser.next(lexeme));
    if (parser.stack.length > 2 * LIMITS.depth) throw tooDeep(fail, parser.stack[LIMITS.depth + 1]?.offset ?? 0);
  }
  return [...tokens, ...parser.end()];
}

/** Runs on tokens, before the recursive composer can meet a file that would exhaust the stack. */
function checkShape(token: CST.Token, fail: Fail): void {
  if (token.type !== "document") return;
  let aliases = 0;
  CST.visit(token, ({ value }, path) => {
    const offset = value?.offset ?? 0;
    if (path.length > LIMITS.depth) throw tooDeep(fail, offset);
    if (value?.type === "alias" && ++aliases > LIMITS.aliases) {
      throw fail("too-many-aliases", `The file is over the limit of ${LIMITS.aliases} YAML aliases.`, offset);
    }
  });
}

function checkKeys(node: unknown, fail: Fail): void {
  if (isSeq(node)) for (const item of node.items) checkKeys(item, fail);
  if (!isMap(node)) return;
  const seen = new Set<string>();
  for (const { key, value } of node.items) {
    if (isScalar(key) && key.source !== "<<") {
      const name = String(key.value);
      if (seen.has(name)) throw fail("duplicate-key", `"${name}" is written twice. Keep one.`, key.range?.[0] ?? 0);
      seen.add(name);
    }
    checkKeys(value, fail);
  }
}

/** Plain JSON. Aliases can make a small file large, deep or circular, so the limits apply to the result too. */
function toValue(yaml: Pick<Yaml, "toJS">, fail: Fail): unknown {
  const overgrown = () => fail("too-many-aliases", "The file's aliases expand it too far. Nest fewer of them.", 0);
  let budget = 4 * LIMITS.fileBytes;
  const copy = (value: unknown, depth: number): unknown => {
    budget -= typeof value === "string" ? value.length + 1 : 1;
    if (budget < 0) throw overgrown();
    if (depth > LIMITS.depth) throw tooDeep(fail, 0);
    if (typeof value === "number" && !Number.isFinite(value)) {
      throw fail("syntax-error", `${value} is not a usable number. Write a finite one, or quote it.`, 0);
    }
    if (typeof value === "string" && /\p{Surrogate}/u.test(value)) {
      throw fail(
        "syntax-error",
        "A \\u escape gives half of a character. Write both halves, or the character itself.",
        0,
      );
    }
    if (value instanceof Date) return value.toISOString().replace("T00:00:00.000Z", "");
    if (Array.isArray(value)) return value.map((item) => copy(item, depth + 1));
    if (!isRecord(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [copy(key, depth), copy(item, depth + 1)]));
  };
  try {
    return copy(yaml.toJS({ maxAliasCount: LIMITS.aliases ** 2 }), 0);
  } catch (error) {
    if (error instanceof Refusal) throw error;
    if (messageOf(error).startsWith("Excessive alias count")) throw overgrown();
    throw fail("syntax-error", messageOf(error), 0);
  }
}

/** Undefined if nothing is spelt otherwise. The nodes are changed and put back, since a copy of all would double the cost. */
function respelt(yaml: Yaml, fail: Fail): unknown {
  const changed = new Map<Scalar, unknown>();
  visit(yaml, {
    Scalar(key, node) {
      const parsed = typeof node.value === "number" || typeof node.value === "boolean";
      if (parsed && key !== "key" && node.source !== String(node.value)) changed.set(node, node.value);
    },
  });
  try {
    for (const node of changed.keys()) node.value = node.source;
    return changed.size > 0 ? toValue(yaml, fail) : undefined;
  } finally {
    for (const [node, value] of changed) node.value = value;
  }
}

function explain(message: string, text: string, offset: number): string {
  const line = text.slice(text.lastIndexOf("\n", offset - 1) + 1).split("\n", 1)[0] ?? "";
  if (line.startsWith("```")) return "This is a Markdown fence. Remove the lines that start with ```.";
  if (/^\s*\/[/*]|,\s*\/\//.test(line)) return "Only # starts a comment here. Remove the // or /* */.";
  if (line.includes("\u00A0")) return "This line holds a no-break space, as pasted text can. Type its spaces again.";
  if (/flow/i.test(message) && line.includes("${")) {
    return 'Inside {} or [], YAML needs quotes round ${...}. Write it as "${...}".';
  }
  if (/nested mappings/i.test(message)) return `${message}. Check the indentation, and quote a value that holds ": ".`;
  return `${message}.`;
}

function offsetOf(yaml: Yaml, path: Path): number {
  let node: unknown = yaml.contents;
  let offset = yaml.contents?.range?.[0] ?? 0;
  for (const key of path) {
    if (isAlias(node)) node = node.resolve(yaml);
    let marker: unknown;
    if (typeof key === "number") {
      // One item may stand for a list of one.
      marker = node = isSeq(node) ? node.items[key] : node;
    } else {
      const pair = isMap(node) ? node.items.find((item) => isScalar(item.key) && `${item.key.value}` === key) : null;
      [marker, node] = [pair?.key, pair?.value];
    }
    if (!isNode(marker)) break;
    offset = marker.range?.[0] ?? offset;
  }
  return offset;
}
