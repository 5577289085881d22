// The dialect of Python's jsonpath2, which standard libraries do not speak: a filter tests the node itself,
// equality is "=", and "or" binds tighter than "and".
import { truthy } from "../values.ts";
import { child, children, descendants, FUNCTIONS, OPERATORS, type Step, slice } from "./steps.ts";

type Test = (node: unknown, root: unknown) => boolean;

const TOKEN = /"(?:[^"\\]|\\.)*"|-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?|[A-Za-z_]\w*|\.\.|[<>!=]=|\S/g;
const HINTS: Record<string, string> = {
  "==": ' Write "=".',
  "'": " Use double quotes.",
  "&": ' Write "and".',
  "|": ' Write "or".',
};

/** Returns a function from a document to its matches. Throws on a path that is not valid. */
export function compilePath(path: string): (document: unknown) => unknown[] {
  const tokens = path.match(TOKEN) ?? [];
  let at = 0;
  const peek = () => tokens[at] ?? "";
  const accept = (token: string) => peek() === token && ++at > 0;
  const fail = (wanted: string): never => {
    throw new Error(`expected ${wanted}, not ${peek() ? `\`${peek()}\`` : "the end"}.${HINTS[peek()] ?? ""}`);
  };
  const expect = (token: string) => accept(token) || fail(`\`${token}\``);
  const integer = () => (/^-?\d+$/.test(peek()) ? Number(tokens[at++]) : undefined);
  function list<Item>(item: () => Item, separator: string): Item[] {
    const items = [item()];
    while (accept(separator)) items.push(item());
    return items;
  }

  function literal(): unknown {
    const start = at;
    let depth = 0;
    do depth += Number(/^[[{]$/.test(peek())) - Number(/^[\]}]$/.test(tokens[at++] ?? ""));
    while (depth > 0 && at < tokens.length);
    try {
      return JSON.parse(tokens.slice(start, at).join(" "));
    } catch {
      at = start;
      return fail("a path or a JSON value");
    }
  }

  const startsPath = () => peek() === "$" || peek() === "@";

  function operand(): Step {
    if (!startsPath()) {
      const value = literal();
      return () => [value];
    }
    const fromRoot = tokens[at++] === "$";
    const steps: Step[] = [];
    for (;;) {
      if (accept("..")) steps.push(descendants, peek() === "[" ? brackets() : bare());
      else if (accept(".")) steps.push(bare());
      else if (peek() === "[") steps.push(brackets());
      else break;
    }
    return (node, root) =>
      steps.reduce((nodes, step) => nodes.flatMap((each) => step(each, root)), [fromRoot ? root : node]);
  }

  function bare(): Step {
    if (accept("*")) return children;
    const name = /^[A-Za-z_]/.test(peek()) ? (tokens[at++] ?? "") : fail("a name or `*`");
    if (peek() !== "(") return (node) => child(node, name);
    const call = Object.hasOwn(FUNCTIONS, name) ? FUNCTIONS[name] : undefined;
    if (!call) throw new Error(`${name}() is not one of ${Object.keys(FUNCTIONS).join(", ")}.`);
    expect("(");
    const args = peek() === ")" ? [] : list(operand, ",");
    expect(")");
    return (node, root) => {
      const values = args.map((arg) => arg(node, root)[0]);
      const result = values.every(Number.isInteger) ? call(node, values as number[]) : null;
      return result === null || result === undefined ? [] : [result];
    };
  }

  function brackets(): Step {
    expect("[");
    const union = list(subscript, ",");
    expect("]");
    return (node, root) => union.flatMap((step) => step(node, root));
  }

  function subscript(): Step {
    if (accept("?")) {
      const test = parenthesised();
      return (node, root) => (test(node, root) ? [node] : []);
    }
    if (peek() === "*" || tokens[at + 1] === "(") return bare();
    if (startsPath() || peek().startsWith('"')) {
      const keys = operand();
      return (node, root) => keys(node, root).flatMap((key) => child(node, key));
    }
    const from = integer();
    if (!accept(":")) return from === undefined ? fail("a subscript") : (node) => child(node, from);
    const to = integer();
    const stride = accept(":") ? integer() : undefined;
    if (stride === 0) throw new Error("a slice cannot step by 0.");
    return (node) => slice(node, from, to, stride);
  }

  function parenthesised(): Test {
    expect("(");
    const all = list(() => list(condition, "or"), "and");
    expect(")");
    return (node, root) => all.every((any) => any.some((test) => test(node, root)));
  }

  function condition(): Test {
    if (accept("not")) {
      const test = condition();
      return (node, root) => !test(node, root);
    }
    if (peek() === "(") return parenthesised();
    const isPath = startsPath();
    const left = operand();
    const compare = Object.hasOwn(OPERATORS, peek()) ? OPERATORS[tokens[at++] ?? ""] : undefined;
    if (!compare) return (node, root) => left(node, root).some((value) => isPath || truthy(value));
    const right = operand();
    return (node, root) => left(node, root).some((a) => right(node, root).some((b) => compare(a, b)));
  }

  if (peek() !== "$") fail("`$`");
  const whole = operand();
  if (at < tokens.length) fail("the end");
  return (document) => whole(document, document);
}
