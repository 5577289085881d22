import * as z from "zod";
import { parseDuration } from "./units.ts";

const OPERATORS = {
  ">=": (a: number, b: number) => a >= b,
  "<=": (a: number, b: number) => a <= b,
  "==": (a: number, b: number) => a === b,
  "!=": (a: number, b: number) => a !== b,
  ">": (a: number, b: number) => a > b,
  "<": (a: number, b: number) => a < b,
};
export type Operator = keyof typeof OPERATORS;

/** `p95 <= 250ms`, parsed. A duration's threshold is in milliseconds. */
export interface Predicate {
  signal: string;
  operator: Operator;
  threshold: number;
  /** `%` is dropped on parsing: `99%` and `99` are one threshold. */
  unit: "ms" | null;
}

const SPELLINGS: Record<string, Operator> = { "≥": ">=", "≤": "<=", "≠": "!=", "=": "==" };
const SHAPE = /^([\p{L}_][\p{L}\p{N}_.-]*)\s*(>=|<=|==|!=|[<>=≥≤≠])\s*(\S.*)$/u;
const NUMBER = /^(-?(?:\d+(?:\.\d+)?|\.\d+)(?:e[+-]?\d{1,2})?)\s*(?:%|\/\s*s|rps)?$/i;

export function parsePredicate(text: string): Predicate | null {
  const [, signal, written = "", amount = ""] = SHAPE.exec(text.trim()) ?? [];
  if (!signal) return null;
  const plain = NUMBER.exec(amount)?.[1];
  const threshold = plain ? Number(plain) : parseDuration(amount);
  if (threshold === null) return null;
  return { signal, operator: SPELLINGS[written] ?? (written as Operator), threshold, unit: plain ? null : "ms" };
}

export const Predicate = z
  .string('expected one line of text, such as "successRate >= 99.5", with no colon')
  .max(200)
  .transform((text, context): Predicate => {
    const predicate = parsePredicate(text);
    if (predicate) return predicate;
    const message = `expected a signal, a comparison and a number, such as "successRate >= 99.5", not "${text}"`;
    context.addIssue({ code: "custom", message });
    return z.NEVER;
  });

export const satisfies = ({ operator, threshold }: Predicate, value: number): boolean =>
  OPERATORS[operator](value, threshold);

export const formatPredicate = ({ signal, operator, threshold, unit }: Predicate): string =>
  `${signal} ${operator} ${threshold}${unit ?? ""}`;
