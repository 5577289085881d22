import * as z from "zod";
import { Refusal } from "../core/errors.ts";
import { Source } from "../core/plan.ts";
import { freeze, openStudy, type Scope } from "../core/scope.ts";
import { type ApiFetch, ask } from "./api.ts";
import { compactScope } from "./compact.ts";
import { follow, Wait } from "./follow.ts";
import { ASK_A_PERSON, defineTool, Seed, StudyId, type Tool, Vars } from "./tool.ts";

const file = z.string().describe("The text of the study file, in YAML or JSON");

export const VALIDATE = "Checks a study file and runs nothing. An error gives the line, the column and the fix.";
export const SCOPE =
  "Takes a study file through its readiness gates and freezes it. Gives the study id and the plan in words, and injects nothing.";

/** Queues a stored study. It sends no consent, so the server refuses whatever a person has not approved. */
export const runApproved = (fetch: ApiFetch): Tool =>
  defineTool({
    name: "run",
    description: `Runs a study that has been approved, injecting its faults, and waits for a while. ${ASK_A_PERSON}`,
    effect: "disturbs",
    input: { study_id: StudyId, seed: Seed, wait_seconds: Wait },
    async call({ study_id, seed, wait_seconds }, signal) {
      const { run_id } = await ask<{ run_id: string }>(fetch, `/v1/studies/${study_id}/runs`, { seed });
      return follow(fetch, run_id, { seconds: wait_seconds, signal });
    },
  });

/** Validate, scope and run for a caller whose disk the server cannot see. */
export const studyTools = (fetch: ApiFetch): Tool[] => [
  defineTool({
    name: "validate",
    description: VALIDATE,
    effect: "reads",
    input: { file, vars: Vars },
    async call({ file, vars }) {
      try {
        const { kind, name } = freeze(await openStudy(file), { source: { type: "none" }, vars });
        return { valid: true, kind, name, error: null };
      } catch (error) {
        if (error instanceof Refusal) return { valid: false, error: error.failure };
        throw error;
      }
    },
  }),
  defineTool({
    name: "scope",
    description: SCOPE,
    effect: "records",
    input: {
      file,
      vars: Vars,
      source: Source.options[0].optional().describe("The commit that the runner checks out; else an empty folder"),
    },
    async call({ source = { type: "none" }, ...rest }) {
      const study = await ask<Scope & { study_id: string }>(fetch, "/v1/studies", { ...rest, source });
      return { ...compactScope(study), next: ASK_A_PERSON };
    },
  }),
  runApproved(fetch),
];
