import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { join, relative } from "node:path";
import { gateRefusal } from "../../app/core/errors.ts";
import { PLAN_CONTRACT, planHash } from "../../app/core/plan.ts";
import type { Job } from "../../app/core/protocol.ts";
import { repositoryRoot } from "../process/git.ts";
import { fetchCommit } from "./fetch.ts";
import type { Policy } from "./policy.ts";
import { localSource, sourceRefusal, studyFolder } from "./source.ts";

/** Where a job's commands will run: the user's own folder for a local plan, and otherwise a fresh one. */
export function placeOf({ plan, path }: Job, workspace: string): { root: string; folder: string } {
  if (plan.source.type === "local" && path) {
    const folder = studyFolder(plan.kind, path);
    return { root: repositoryRoot(folder) ?? folder, folder };
  }
  const root = join(workspace, "checkout");
  mkdirSync(root);
  return { root, folder: plan.source.type === "git" ? join(root, plan.source.folder) : root };
}

/** Trusts nothing that the control plane said: the hash is recomputed, and the source fetched or compared. */
export async function checkOut(
  job: Job,
  { root, folder }: ReturnType<typeof placeOf>,
  policy: Policy | null,
  signal: AbortSignal,
) {
  const { plan } = job;
  if (planHash(plan) !== job.plan_hash) {
    throw gateRefusal("changed", "The plan does not match the hash that was approved. Scope the study again.");
  }
  if (plan.contract !== PLAN_CONTRACT) {
    throw gateRefusal("olderContract", "The plan and this runner are of different versions. Upgrade, and scope again.");
  }
  if (plan.source.type === "git") await fetchCommit({ ...plan.source, branch: job.branch }, root, policy, signal);
  if (!existsSync(folder) || relative(realpathSync(root), realpathSync(folder)).split("/")[0] === "..") {
    throw sourceRefusal("folder-missing", `The study's folder is not in its source: ${folder}. Scope the study again.`);
  }
  if (plan.source.type === "local" && (await localSource(folder)).digest !== plan.source.digest) {
    throw sourceRefusal("source-changed", "Tracked files have changed since the study was scoped. Scope it again.");
  }
}
