import * as z from "zod";
import { Duration } from "../../units.ts";

const DAY = 864e5;
const EMPTY = 'this has no value. Give it one, or write "" for empty text';

/** YAML reads `8080` and `true` as other things than text, and people mean text. */
export const Text = z
  .union([z.string(), z.number(), z.boolean()], {
    error: ({ input }) => (input === undefined ? undefined : input === null ? EMPTY : "expected text"),
  })
  .transform(String);

export const Command = Text.transform((text) => text.trim())
  .refine((text) => text !== "", "the command is empty")
  .refine((text) => !text.includes("\0"), "a command cannot hold a NUL character");

export const Name = z
  .string()
  .regex(/^[\p{L}_][\p{L}\p{N}_-]{0,62}$/u, "a name starts with a letter, and goes on with letters, digits, - and _");

export const VariableName = z.string().regex(/^[A-Za-z_][\w.-]*$/, "expected the name of an environment variable");

export const Env = z
  .record(VariableName, Text, {
    error: ({ code }) => (code === "invalid_type" ? "expected a map, such as {NAME: value}" : undefined),
  })
  .default({});

/** Timers cannot wait much longer than three weeks, and no window should. */
export const Wait = Duration.refine((ms) => ms <= 7 * DAY, "expected at most 7d");
export const Span = Wait.refine((ms) => ms >= 1, "expected a duration above zero");

/** A URL that may be made of references, which the runner then checks. */
export const Url = z
  .string()
  .trim()
  .refine(
    (text) => /^(https?:\/\/\S|\$\{(env\.|file:))/i.test(text),
    "expected a URL that starts with http:// or https://",
  );

/** A whole number, which JSON files and `--var` may write as text. */
export const whole = (min: number, max: number) =>
  z.preprocess(
    (value) => (typeof value === "string" && /^\d+$/.test(value) ? Number(value) : value),
    z.int(`expected a whole number from ${min} to ${max}`).min(min).max(max),
  );
