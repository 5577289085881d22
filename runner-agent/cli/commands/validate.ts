import type { Refusal } from "../../../app/core/errors.ts";
import { guessKind } from "../../../app/core/kinds/index.ts";
import type { Note } from "../../../app/core/outcome.ts";
import { freeze } from "../../../app/core/scope.ts";
import type { ValidationNews } from "../../engines/engine.ts";
import { loadFrontend } from "../../engines/index.ts";
import type { Handler } from "../command.ts";
import { asRefusal, describeFailure } from "../failure.ts";
import { varsFlag } from "../options.ts";
import { gather, type OpenedFile, openFile, originOf, readSource } from "../study-file.ts";

const validate: Handler = async ({ args: [source = ""], flags, out }) => {
  let text = "";
  let file: OpenedFile | undefined;
  let refusal: Refusal | undefined;
  let warnings: Note[] = [];
  let said = "";
  const tell = async (stage: ValidationNews["stage"], error?: string) => {
    if (!file || flags.schemaOnly) return;
    await file.frontend.onValidation?.({ stage, error, document: file.document, flags, say: out.say });
  };
  try {
    text = await readSource(source, flags);
    file = await openFile(source, text, flags);
    await tell("started");
    const signal = new AbortController().signal;
    const gathered = await gather(file, { flags, purpose: "validate", remote: false, signal, say: out.say });
    const local = { type: "local", digest: null, folder: "" } as const;
    const plan = freeze(file, { ...("listing" in gathered ? {} : gathered), source: local, vars: varsFlag(flags) });
    if (!flags.schemaOnly) await file.frontend.check?.(plan.spec, file.folder);
    warnings = file.kind
      .gates(plan.spec)
      .gates.flatMap(({ passed, name, message }) => (passed ? [] : { code: name, message }));
    for (const { message } of warnings) out.say(`warning: scope and run will stop at a gate. ${message}`);
    said = `${source} is a valid ${plan.kind} study.`;
  } catch (error) {
    refusal = asRefusal(error);
    out.say(describeFailure(refusal, source));
  }
  await tell(refusal ? "failed" : "completed", refusal?.message);
  const result = {
    valid: !refusal,
    source: originOf(source),
    kind: file?.name ?? null,
    error: refusal?.failure ?? null,
    warnings,
  };
  const frontend = file?.frontend ?? (await loadFrontend(guessKind(text)));
  out.result(frontend.validation?.(result, file?.document ?? null) ?? result, said);
  return refusal?.exitCode ?? 0;
};
export default validate;
