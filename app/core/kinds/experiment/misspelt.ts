// Unknown keys are legal, so `rollback:` would be passed over in silence, and its fault left in place.
import { distance } from "fastest-levenshtein";
import type { Note } from "../../outcome.ts";
import { HYPOTHESIS } from "./spec.ts";
import type { Values } from "./values.ts";

const SECTIONS = ["rollbacks", "controls", HYPOTHESIS];

/** A note for each key that is nearly the name of a section which the file lacks. */
export function misspeltSections(file: Values): Note[] {
  return SECTIONS.filter((section) => !(section in file)).flatMap((section) =>
    Object.keys(file)
      .filter((key) => distance(key.slice(0, 50).toLowerCase(), section) <= 2)
      .map((key) => ({ code: "key-ignored", message: `The key "${key}" has no effect. Did you mean "${section}"?` })),
  );
}
