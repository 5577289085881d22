import { sha256 as digest } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import canonicalize from "canonicalize";

export function sha256(text: string): string {
  return bytesToHex(digest(utf8ToBytes(text)));
}

/** RFC 8785 canonical JSON. */
export function canonical(value: unknown): string {
  return canonicalize(value) ?? "null";
}

export function hashOf(value: unknown): string {
  return sha256(canonical(value));
}
