import { Refusal } from "../../../app/core/errors.ts";
import {
  mapValues,
  parseReference,
  REFERENCE,
  type Reference,
  referencesIn,
  replaceReferences,
} from "../../../app/core/kinds/service/references.ts";
import type { Spec } from "../../../app/core/kinds/service/spec.ts";
import { literalSecrets } from "../../../app/core/secrets.ts";
import type { UndoContext } from "../engine.ts";
import { openHereDocuments, quotingAt } from "./quoting.ts";

export interface Address {
  address: string;
  host: string;
  port: number;
  /** A service's own, which is empty in each repetition and outlasts a kill. */
  folder?: string;
}

const missing = (message: string) => new Refusal({ stage: "start", type: "missing-secret", message });

export function secretsIn(spec: Spec): Reference[] {
  const references: Reference[][] = [];
  mapValues({ ...spec, name: "", hypothesis: "" }, (leaf) => references.push(referencesIn(String(leaf))));
  return references.flat().filter(({ scope }) => scope === "env" || scope === "file");
}

/** Fills in a study's references. */
export class Values {
  readonly services = new Map<string, Address>();
  readonly proxies = new Map<string, Address>();
  private readonly vars: Spec["vars"];
  private readonly context: Pick<UndoContext, "secret" | "conceal">;

  /** Resolves every secret at once, so that a missing one stops the run before anything starts. */
  constructor(spec: Spec, context: Pick<UndoContext, "secret" | "conceal">) {
    this.vars = spec.vars;
    this.context = context;
    for (const reference of secretsIn(spec)) this.of(reference);
  }

  text(text: string): string {
    return replaceReferences(text, (reference) => this.of(reference));
  }

  /** Every string in plain JSON. */
  within<Value>(value: Value): Value {
    return mapValues(value, (leaf) => (typeof leaf === "string" ? this.text(leaf) : leaf)) as Value;
  }

  /** A value reaches the shell in a variable, so it is one word wherever it stands, and is never read as code. */
  command(written: string, env: Record<string, string> = {}): { run: string; env: Record<string, string> } {
    const passed: Record<string, string> = {};
    const command = openHereDocuments(written, REFERENCE);
    const quoting = quotingAt(command);
    const run = command.replace(REFERENCE, (_, inner: string, offset: number) => {
      const reference = parseReference(inner);
      const value = this.of(reference);
      if (reference.scope !== "env" && reference.scope !== "file" && /^\d+$|^[\d.]+(:\d+)?$/.test(value)) return value;
      const name = `STUDY_VALUE_${Object.keys(passed).length + 1}`;
      passed[name] = value;
      return { bare: `"\${${name}}"`, double: `\${${name}}`, single: `'"\${${name}}"'` }[quoting(offset)];
    });
    return { run, env: { ...this.within(env), ...passed } };
  }

  private of(reference: Reference): string {
    const { name } = reference;
    if ("field" in reference) return String(this[reference.scope].get(name)?.[reference.field as keyof Address]);
    if (reference.scope === "vars") return this.text(this.vars[name] ?? "");
    const value = this.context.secret(name);
    if (reference.scope !== "file") {
      if (value !== undefined) return value;
      throw missing(
        `The study needs the environment variable ${name}. Export it; on a runner, name it in --allow-env too.`,
      );
    }
    const span = literalSecrets(name.slice(name.lastIndexOf("/") + 1), value ?? "")[reference.part];
    if (!value || !span) throw missing(`The secret at ${name} is no longer in the study file. Scope the file again.`);
    const secret = value.slice(...span);
    this.context.conceal(secret);
    return secret;
  }
}
