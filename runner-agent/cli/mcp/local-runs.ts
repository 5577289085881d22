import * as z from "zod";
import { messageOf } from "../../../app/core/errors.ts";
import { compactReport } from "../../../app/mcp/compact.ts";
import { follow, Wait } from "../../../app/mcp/follow.ts";
import { ASK_A_PERSON, defineTool, Seed, StudyId, Vars } from "../../../app/mcp/tool.ts";
import { usage } from "../failure.ts";
import { runStudy } from "../run-study.ts";
import type { Caller } from "../submit.ts";
import { StudyPath, varFlags } from "./file-tools.ts";

/**
 * The run tool without a server. A run goes on in this process after its call has returned, and is added to `underWay`.
 * It passes no phrase, so whatever needs one stays a dry run or is refused.
 */
export const runLocally = (caller: Caller, underWay: Set<Promise<unknown>>) =>
  defineTool({
    name: "run",
    description:
      "Runs a study on this machine, as the user: it executes the file's commands and injects its faults. " +
      "Get the person's agreement to the plan first. An Azure study is a dry run until a person has approved it.",
    effect: "disturbs",
    input: {
      path: StudyPath.optional(),
      study_id: StudyId.optional().describe("In place of path: a study that a person has approved"),
      vars: Vars,
      seed: Seed,
      dry_run: z.boolean().default(false).describe("Takes it through its gates, and executes nothing"),
      wait_seconds: Wait,
    },
    async call({ path, study_id, vars, seed, dry_run, wait_seconds }, signal) {
      const target = path ?? study_id;
      if (!target || (path && study_id)) throw usage("Give either a path or a study_id.");
      const flags = { ...(vars && varFlags(vars)), seed, dryRun: dry_run };
      let onQueued = (_: { run_id: string }) => {};
      const queued = new Promise<{ run_id: string }>((resolve) => {
        onQueued = resolve;
      });
      const ending = runStudy(target, { ...caller, flags, onQueued });
      const settled: Promise<unknown> = ending
        .catch((error) => caller.out.say(messageOf(error)))
        .then(() => underWay.delete(settled));
      underWay.add(settled);

      const first = await Promise.race([queued, ending]);
      if (first && "run_id" in first) {
        return follow(caller.plane.fetch, first.run_id, { seconds: wait_seconds, signal, ended: settled });
      }
      if (!first || !("report" in first)) throw new Error("The run gave no report.");
      return { ...(await compactReport(first.report)), ...(dry_run ? {} : { next: ASK_A_PERSON }) };
    },
  });
