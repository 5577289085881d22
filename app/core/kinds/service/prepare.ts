import { suggest } from "../../conform.ts";
import { type Document, isRecord, type Path } from "../../document.ts";
import { Refusal } from "../../errors.ts";
import { literalSecrets, withoutLiterals } from "../../secrets.ts";
import { isCommand, mapValues, referencesIn, replaceReferences } from "./references.ts";
import { asWritten } from "./spelling.ts";

const LISTS = ["setup", "faults", "checks"];
/** Past this, variables have been used to blow a small file up. */
const MAX_EXPANSION = 4 * 2 ** 20;

const refuseVar = (message: string) => new Refusal({ stage: "validation", type: "invalid-var", message });

/** An empty key, as when all of its lines are commented out, is an absent one. */
function tidyTop(file: Record<string, unknown>): Record<string, unknown> {
  const present = Object.entries(file).filter(([, value]) => value !== null);
  return Object.fromEntries(present.map(([key, value]) => [key, LISTS.includes(key) ? [value].flat() : value]));
}

/** Takes literal secrets out of a file and fills its variables in, except in commands, where the runner quotes them. */
export function prepare(document: Document, given: Record<string, string>) {
  const file = mapValues(tidyTop(asWritten(document)), (leaf, path) => {
    const kept = withoutLiterals(String(leaf), path);
    return kept === String(leaf) ? leaf : kept;
  }) as Record<string, unknown>;

  const declared = isRecord(file.vars) ? file.vars : {};
  const vars = new Map(
    Object.entries({ ...declared, ...given }).map(([name, value]) => [name, value === null ? null : String(value)]),
  );
  const used = new Set<string>();
  const inCommands = new Map<string, string>();
  let expansion = 0;

  function lookUp(name: string, path: Path): string {
    const value = vars.get(name);
    if (path[0] === "vars") throw document.refuse(path, "a variable cannot refer to another.");
    if (typeof value !== "string") {
      const hint = vars.has(name) ? "" : suggest(name, [...vars.keys()]);
      throw document.refuse(
        path,
        `\${vars.${name}} has no value.${hint} Set it under vars, or pass --var ${name}=VALUE.`,
      );
    }
    expansion += value.length;
    if (expansion > MAX_EXPANSION) throw document.refuse(path, "the file's variables expand to more than 4 MiB.");
    used.add(name);
    return value;
  }

  const value = mapValues({ ...file, vars: isRecord(file.vars) ? {} : file.vars }, (leaf, path) => {
    if (typeof leaf === "number") return leaf;
    const filled = replaceReferences(leaf, (reference) => {
      if (reference.scope !== "vars") return undefined;
      const found = lookUp(reference.name, path);
      if (!isCommand(path)) return found;
      inCommands.set(reference.name, found);
      return undefined;
    });
    // `weight: ${vars.share}` stands for a number.
    return /^\$\{[^}]*\}$/.test(leaf) && String(Number(filled)) === filled && Number.isFinite(Number(filled))
      ? Number(filled)
      : filled;
  });

  for (const [name, text] of vars) {
    if (isRecord(declared[name]) || Array.isArray(declared[name]))
      throw document.refuse(["vars", name], "expected text or a number.");
    for (const reference of referencesIn(text ?? ""))
      if (reference.scope === "vars") lookUp(reference.name, ["vars", name]);
  }
  for (const [name, text] of Object.entries(given)) {
    if (!used.has(name)) throw refuseVar(`--var ${name} is not used by this study.${suggest(name, [...used])}`);
    if (literalSecrets(name, text).length > 0) {
      throw refuseVar(
        `--var ${name} holds a secret, which would be frozen into the plan. Export it, and write \${env.NAME}.`,
      );
    }
  }
  return { value: value as Record<string, unknown>, vars: Object.fromEntries(inCommands) };
}
