import { findProgram } from "../../scripts/programs.mjs";

export { findProgram };

/** For `describe.runIf`: are these system programs here? Under CI a missing one fails the suite. */
export function has(...programs) {
  const missing = programs.filter((program) => !findProgram(program));
  if (missing.length > 0 && process.env.CI) throw new Error(`Missing under CI: ${missing.join(", ")}`);
  return missing.length === 0;
}
