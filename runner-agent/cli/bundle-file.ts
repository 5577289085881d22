import { verifyBundle } from "../../app/core/bundle.ts";
import { GATE, messageOf, Refusal } from "../../app/core/errors.ts";
import { readText } from "../read-text.ts";

/** Half of the longest string that Node can hold. */
const BUNDLE_BYTES = 2 ** 28;

/** Reads an exported bundle, and trusts it only once it has been verified. */
export async function readBundle(path: string) {
  const text = await readText(path, BUNDLE_BYTES);
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    const message = `${path} is not whole JSON (${messageOf(error)}). Export it again.`;
    throw new Refusal({
      stage: "load",
      type: "not-a-bundle",
      message,
      exitCode: GATE.changed,
      fields: { valid: false },
    });
  }
  return verifyBundle(value);
}
