import type { Gate } from "../../kind.ts";

/** What to say of a gate that nothing fails, but that could not be shown to hold. */
export const unverified = (why: string) => ({ why });

export const UNCHECKED = unverified("Not checked, since Azure did not say or was not asked.");

/** A gate that passes with `message` unless one of `problems` is text. */
export function gate(
  name: string,
  code: Gate["code"],
  message: string | { why: string },
  ...problems: (string | false | null | undefined)[]
): Gate {
  const found = problems.filter(Boolean);
  if (found.length > 0) return { name, code, passed: false, message: found.join(" ") };
  if (typeof message === "string") return { name, code, passed: true, message };
  return { name, code, passed: true, unverified: true, message: message.why };
}
