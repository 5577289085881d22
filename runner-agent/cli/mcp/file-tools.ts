import { resolve } from "node:path";
import * as z from "zod";
import { compareRuns } from "../../../app/core/compare.ts";
import { compactScope } from "../../../app/mcp/compact.ts";
import { compareTool } from "../../../app/mcp/record-tools.ts";
import { SCOPE, VALIDATE } from "../../../app/mcp/study-tools.ts";
import { ASK_A_PERSON, defineTool, type Tool, Vars } from "../../../app/mcp/tool.ts";
import type { Flags } from "../../engines/engine.ts";
import type { Output } from "../command.ts";
import validate from "../commands/validate.ts";
import { loadCompared } from "../compared.ts";
import { openFile, readSource } from "../study-file.ts";
import { type Caller, submit } from "../submit.ts";

// Made absolute, so that it is never taken for a URL or a study id.
export const StudyPath = z
  .string()
  .min(1)
  .overwrite((path) => resolve(path))
  .describe("The study file, absolute or relative to the folder in which the server was started");

export const varFlags = (vars: Record<string, string> = {}): Flags => ({
  var: Object.entries(vars).map(([name, value]) => `${name}=${value}`),
});

/** Validate and scope for files on this machine, through the same code as the commands. */
export const fileTools = (caller: Caller): Tool[] => [
  defineTool({
    name: "validate",
    description: VALIDATE,
    // Validating an experiment imports its Python modules, which runs their code.
    effect: "records",
    input: { path: StudyPath, vars: Vars },
    async call({ path, vars }) {
      const result = {};
      const out: Output = { ...caller.out, result: (json) => Object.assign(result, json) };
      await validate({ args: [path], flags: varFlags(vars), out });
      return result;
    },
  }),
  defineTool({
    name: "scope",
    description: SCOPE,
    effect: "records",
    input: { path: StudyPath, vars: Vars },
    async call({ path, vars }) {
      const flags = varFlags(vars);
      const file = await openFile(path, await readSource(path, flags), flags);
      const study = await submit(file, { ...caller, flags });
      if (!study) throw new Error("Scoping gave a listing, and no study.");
      const byInvocation = caller.plane.local && !file.kind.consent;
      const next = byInvocation
        ? "Show the person the plan. If they agree, call run with the same path."
        : ASK_A_PERSON;
      return { ...compactScope(study), next };
    },
  }),
];

export function compareFiles({ plane }: Caller): Tool {
  const load = (name: string) => loadCompared(name, (use) => use(plane));
  const Side = z.string().min(1).describe("A run id, a study id, or the path of an exported bundle");
  return compareTool(Side, async (a, b) => compareRuns(await load(a), await load(b)));
}
