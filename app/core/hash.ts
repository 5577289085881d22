import canonicalize from "canonicalize";
import { sha256 } from "#sha256";

export { sha256 };

/** RFC 8785 canonical JSON. */
export function canonical(value: unknown): string {
  return canonicalize(value) ?? "null";
}

export function hashOf(value: unknown): string {
  return sha256(canonical(value));
}
