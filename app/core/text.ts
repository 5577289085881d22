import { Refusal } from "./errors.ts";

/** Strict, as a character that was guessed would change what runs. */
export function decodeText(bytes: Uint8Array, name: string): string {
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    if (!text.includes("\0")) return text;
  } catch {
    // Refused below.
  }
  const message = `${name} is not UTF-8 text. Save it with the encoding UTF-8.`;
  throw new Refusal({ stage: "load", type: "not-utf8", message });
}
