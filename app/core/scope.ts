import { type Document, isRecord, parseDocument } from "./document.ts";
import { gateRefusal, Refusal } from "./errors.ts";
import type { Description, Gate, Kind } from "./kind.ts";
import { guessKind, loadKind, recognise } from "./kinds/index.ts";
import type { Note } from "./outcome.ts";
import { FILE_SECRET, type KindName, PLAN_CONTRACT, type Plan, planHash, type Source } from "./plan.ts";

export interface StudyFile {
  name: KindName;
  kind: Kind;
  document: Document;
}

export interface Submission {
  source: Source;
  vars?: Record<string, string>;
  options?: Record<string, unknown>;
  discovery?: unknown;
}

/** A plan as it is shown to whoever approves it. */
export interface Scope {
  plan: Plan;
  plan_hash: string;
  consent_phrase: string;
  description: Description;
  gates: Gate[];
  limitations: Note[];
}

/** In local mode the CLI and then the API open the same text, and parsing is most of the cost of a large one. */
let latest: { text: string; name: KindName; document: WeakRef<Document> } | undefined;

export async function openStudy(text: string): Promise<StudyFile> {
  const openAs = async (name: KindName) => {
    const kind = await loadKind(name);
    const known = latest?.text === text && latest.name === name ? latest.document.deref() : undefined;
    const document = known ?? parseDocument(text, kind.syntax);
    latest = { text, name, document: new WeakRef(document) };
    return { name, kind, document };
  };
  const guessed = await openAs(guessKind(text));
  const { value, refuse } = guessed.document;
  if (!isRecord(value)) throw refuse([], "A study file holds keys and values, such as `name: my-study`.");
  return recognise(value) === guessed.name ? guessed : openAs(recognise(value));
}

export function freeze({ name, kind, document }: StudyFile, submission: Submission): Plan {
  const { source, vars = {}, options = {}, discovery } = submission;
  const frozen = kind.freeze({ document, vars, options, discovery });
  const secrets = [...new Set(frozen.secrets)].sort();
  for (const secret of secrets) checkSecret(secret, source);
  const plan: Plan = {
    contract: PLAN_CONTRACT,
    kind: name,
    name: frozen.name,
    source,
    lock: frozen.lock ?? frozen.name,
    runs_on: [...new Set(frozen.runs_on)].sort(),
    secrets,
    spec: frozen.spec,
  };
  // What is hashed must be exactly what is stored and read back.
  return JSON.parse(JSON.stringify(plan));
}

/** Freezes a file and takes it through its gates. */
export function scope(file: StudyFile, submission: Submission): Scope {
  const scoped = scopeOf(file.kind, freeze(file, submission));
  const failed = scoped.gates.find((gate) => !gate.passed);
  if (failed) throw gateRefusal(failed.code, failed.message, { kind: file.name, gates: scoped.gates });
  return scoped;
}

export function scopeOf(kind: Kind, plan: Plan, hash = planHash(plan)): Scope {
  return {
    plan,
    plan_hash: hash,
    consent_phrase:
      kind.consent?.phrase(plan, hash) ?? `run ${plan.name.replace(/\s+/g, " ").trim()} ${hash.slice(0, 8)}`,
    description: kind.describe(plan.spec),
    ...kind.gates(plan.spec),
  };
}

function checkSecret(secret: string, source: Source): void {
  const refuse = (type: string, message: string) => new Refusal({ stage: "validation", type, message });
  if (/^SHAKEDOWN_/i.test(secret)) {
    throw refuse("reserved-secret", `A study cannot read ${secret}: SHAKEDOWN_* names are the runner's own.`);
  }
  if (secret.startsWith(FILE_SECRET) && source.type !== "local") {
    const where = secret.slice(FILE_SECRET.length).replace(/^#/, "");
    throw refuse(
      "literal-secret",
      `The value at ${where} is a secret written in the file, and a server does not take those. ` +
        "Read it from an environment variable that the runner holds.",
    );
  }
}
