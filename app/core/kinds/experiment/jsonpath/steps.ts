import { isRecord } from "../../../document.ts";
import { equal, numeric } from "../values.ts";

/** From a node, and the document's root, to the nodes that it selects. */
export type Step = (node: unknown, root: unknown) => unknown[];

export function child(node: unknown, key: unknown): unknown[] {
  if (typeof key === "string") return isRecord(node) && Object.hasOwn(node, key) ? [node[key]] : [];
  if (!Array.isArray(node) || typeof key !== "number" || !Number.isInteger(key)) return [];
  return key >= -node.length && key < node.length ? [node.at(key)] : [];
}

export const children = (node: unknown): unknown[] => (typeof node === "object" && node ? Object.values(node) : []);

export const descendants = (node: unknown): unknown[] => [node, ...children(node).flatMap(descendants)];

/** Unlike Python's own slices, a negative stride does not swap the default ends. */
export function slice(node: unknown, from = 0, to?: number, stride = 1): unknown[] {
  if (!Array.isArray(node)) return [];
  const start = from < 0 ? Math.max(0, from + node.length) : from;
  const end = to === undefined ? node.length : to < 0 ? to + node.length : to;
  const picked = node.filter(
    (_, at) => (at - start) % stride === 0 && (stride > 0 ? at >= start && at < end : at <= start && at > end),
  );
  return stride > 0 ? picked : picked.reverse();
}

const entries = (node: unknown) =>
  Array.isArray(node) ? [...node.entries()] : isRecord(node) ? Object.entries(node) : null;
const letters = (node: unknown) => (typeof node === "string" ? [...node] : null);

/** Each gives null or undefined where it does not apply. */
export const FUNCTIONS: Record<string, (node: unknown, numbers: number[]) => unknown> = {
  length: (node) => (Array.isArray(node) ? node : letters(node))?.length,
  entries,
  keys: (node) => entries(node)?.map(([key]) => key),
  values: (node) => entries(node)?.map(([, value]) => value),
  charAt: (node, [at]) => (at === undefined ? null : letters(node)?.at(at)),
  substring: (node, [from, to]) => (from === undefined ? null : letters(node)?.slice(from, to).join("")),
};

const ordered = (test: (a: number, b: number) => boolean) => (a: unknown, b: unknown) =>
  numeric(a) && numeric(b) && test(Number(a), Number(b));

export const OPERATORS: Record<string, (a: unknown, b: unknown) => boolean> = {
  "=": equal,
  "!=": (a, b) => !equal(a, b),
  "<": ordered((a, b) => a < b),
  "<=": ordered((a, b) => a <= b),
  ">": ordered((a, b) => a > b),
  ">=": ordered((a, b) => a >= b),
  contains(whole, part) {
    if (Array.isArray(whole)) return whole.some((item) => equal(item, part));
    if (isRecord(whole)) return typeof part === "string" && Object.hasOwn(whole, part);
    if (typeof whole === "string" && typeof part === "string") return whole.includes(part);
    throw new Error('"contains" needs a list, a map or two texts');
  },
};
