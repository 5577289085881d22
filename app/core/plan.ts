import * as z from "zod";
import { hashOf } from "./hash.ts";
import { listOf } from "./units.ts";

/** Raised when a stored plan would execute differently. Older plans stay readable, and must be scoped again to run. */
export const PLAN_CONTRACT = 1;

export const KIND_NAMES = ["service", "experiment", "agent", "azure"] as const;
export type KindName = (typeof KIND_NAMES)[number];

/** Relative to the repository's root, with forward slashes; empty at the root. */
const Folder = z.string().refine((path) => !path.startsWith("/") && !path.split("/").includes(".."), {
  message: "the folder must lie inside the repository",
});

export const Source = z.discriminatedUnion("type", [
  z.strictObject({
    type: z.literal("git"),
    repository: z.string().min(1).max(2000),
    commit: z.string().regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/),
    folder: Folder.default(""),
  }),
  // The digest covers the repository's tracked files, and is null outside a repository.
  z.strictObject({ type: z.literal("local"), digest: z.string().nullable(), folder: Folder }),
  z.strictObject({ type: z.literal("none") }),
]);
export type Source = z.output<typeof Source>;

/** Keys that a study file of any kind may carry, to say where and beside what it runs. */
export const placement = {
  lock: z.string().min(1).max(200).optional(),
  runs_on: listOf(z.string().min(1).max(100)).default([]),
};

/** Everything that decides what executes, and no time, random id or secret value. */
export interface Plan<Spec = unknown> {
  contract: number;
  kind: KindName;
  name: string;
  source: Source;
  lock: string;
  runs_on: string[];
  /** Environment names, or `file:[path]#/json/pointer` for a value that is written in a local file. */
  secrets: string[];
  spec: Spec;
}

export const FILE_SECRET = "file:";

export const planHash = (plan: Plan): string => hashOf(plan);

/** What a standing consent names: the plan without its commit. */
export function standingHash(plan: Plan): string {
  return hashOf({ ...plan, source: { ...plan.source, commit: undefined } });
}
