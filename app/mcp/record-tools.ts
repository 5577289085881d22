import * as z from "zod";
import type { Comparison } from "../core/compare.ts";
import { Refusal } from "../core/errors.ts";
import type { Report } from "../core/kind.ts";
import { NEWER_RUN, reportPath } from "../core/protocol.ts";
import { type ApiFetch, ask, replyOf } from "./api.ts";
import { compactReport, NOTICE } from "./compact.ts";
import { follow, Wait } from "./follow.ts";
import { defineTool, RunId, StudyId, type Tool } from "./tool.ts";

type Listed = Record<string, unknown> & { latest_run?: Record<string, unknown> | null };

const BRIEF = ["study_id", "run_id", "kind", "name", "created_at", "status", "outcome", "verdict"];
const brief = (item: Listed) => Object.fromEntries(BRIEF.map((key) => [key, item[key] ?? null]));

/** The tools that work on what the control plane holds, wherever the study file came from. */
export const recordTools = (fetch: ApiFetch): Tool[] => [
  defineTool({
    name: "follow",
    description: "Waits for a run. Gives its compact report once it has ended, and its progress until then.",
    effect: "reads",
    input: {
      run_id: RunId,
      after: z.int().min(0).default(0).describe("The `after` of the previous call, to get only what is new"),
      wait_seconds: Wait,
    },
    call: ({ run_id, after, wait_seconds }, signal) => follow(fetch, run_id, { seconds: wait_seconds, after, signal }),
  }),
  defineTool({
    name: "cancel",
    description:
      "Stops a run: its faults are lifted and undone, and it still gets a report. Then follow it to its end.",
    effect: "records",
    input: { run_id: RunId, reason: z.string().max(500).optional() },
    call: async ({ run_id, reason }) => brief(await ask(fetch, `/v1/runs/${run_id}/cancel`, { reason })),
  }),
  defineTool({
    name: "list",
    description: "Lists studies or runs, newest first.",
    effect: "reads",
    input: {
      what: z.enum(["studies", "runs"]).default("studies"),
      limit: z.int().min(1).max(100).default(20),
      cursor: z.string().optional().describe("The `next_cursor` of the previous call, for older ones"),
    },
    async call({ what, limit, cursor }) {
      const query = new URLSearchParams({ limit: String(limit), ...(cursor && { cursor }) });
      const page = await ask<{ items: Listed[]; next_cursor: string | null }>(fetch, `/v1/${what}?${query}`);
      return {
        [what]: page.items.map(({ latest_run, ...item }) => brief({ ...latest_run, ...item })),
        next_cursor: page.next_cursor,
      };
    },
  }),
  defineTool({
    name: "report",
    description:
      "The report of a study's latest ended run, or of one run. Branch on outcome, conclusive and cleanup.status.",
    effect: "reads",
    input: {
      study_id: StudyId.optional(),
      run_id: RunId.optional(),
      detail: z
        .enum(["compact", "output", "full"])
        .default("compact")
        .describe("`output` adds the end of each captured log; `full` is the whole report, which can be large"),
    },
    async call({ study_id, run_id, detail }) {
      const id = run_id ?? study_id;
      if (!id) throw new Refusal({ stage: "usage", type: "bad-arguments", message: "Give a study_id or a run_id." });
      const reply = await fetch(reportPath(id));
      const report = await replyOf<Report>(reply);
      const newer = reply.headers.get(NEWER_RUN);
      const shown =
        detail === "full"
          ? { outcome: report.outcome, notice: NOTICE, untrusted_report: report }
          : await compactReport(report, detail === "output");
      if (!newer) return shown;
      return {
        newer_run_id: newer,
        next: "This is an earlier run's report. Follow newer_run_id for its own.",
        ...shown,
      };
    },
  }),
];

/** `Side` is how a caller may name a run. */
export const compareTool = (Side: z.ZodString, compare: (a: string, b: string) => Promise<Comparison>): Tool =>
  defineTool({
    name: "compare",
    description: "Says what got better or worse, beyond noise, from run a to run b. A study stands for its latest run.",
    effect: "reads",
    input: { a: Side.describe(`The reference, such as main's run. ${Side.description}`), b: Side },
    async call({ a, b }) {
      const { unchanged, ...comparison } = await compare(a, b);
      return { ...comparison, unchanged: unchanged.map(({ name }) => name) };
    },
  });
