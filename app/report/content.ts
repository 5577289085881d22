import type { Block, Check } from "../core/blocks.ts";
import type { Report } from "../core/kind.ts";
import { loadKind } from "../core/kinds/index.ts";
import type { Cleanup, Note } from "../core/outcome.ts";
import { formatDuration } from "../core/units.ts";
import { formatTime, type Standing, splitMessage, standingOf } from "./words.ts";

/** Who approved which hash. */
export interface Approval {
  person: string;
  plan_hash: string;
  created_at: string | number;
}

export interface RenderOptions {
  color?: boolean;
  /** Columns to wrap text at. Without it, lines are not wrapped. */
  width?: number;
  /** For text: only what a person takes in at a glance. */
  brief?: boolean;
  consents?: Approval[];
}

/** A report in reading order, apart from any format. */
export interface Content {
  report: Report;
  name: string;
  standing: Standing;
  /** What the verdict's one line leaves out of an error. */
  problem: string | null;
  warnings: Note[];
  /** The kind's own evidence. */
  blocks: Block[];
  limitations: Note[];
  cleanup: { summary: string; checks: Check[] };
  record: [label: string, value: string][];
}

const CLEANUP_SUMMARY: Record<Cleanup["status"], string> = {
  clean: "Nothing was left behind.",
  residue: "Something was left behind. Undo it by hand.",
  unknown: "Not confirmed: a fault may still be in place. Check the target.",
};

const CLEANUP_STATUS = { undone: "held", failed: "broken", unknown: "undecided" } as const;

export async function contentOf(report: Report, consents: Approval[] = []): Promise<Content> {
  const { cleanup, error } = report;
  // A refusal has none of its kind's sections, and a dry run has only empty ones.
  const kind = report.kind && report.outcome !== "error" && !report.dry_run ? await loadKind(report.kind) : null;
  return {
    report,
    name: report.name ?? "Study",
    standing: standingOf(report),
    problem: splitMessage(error?.message ?? "")[1] || null,
    warnings: report.warnings,
    blocks: (kind?.present(report) ?? []).filter(hasContent),
    limitations: report.limitations,
    cleanup: {
      summary: CLEANUP_SUMMARY[cleanup.status],
      checks: cleanup.items.map(({ description, status, message }) => ({
        name: description,
        status: CLEANUP_STATUS[status],
        detail: message ?? (status === "unknown" ? "not confirmed" : status),
      })),
    },
    record: recordOf(report, consents),
  };
}

export function hasContent(block: Block): boolean {
  switch (block.type) {
    case "checks":
      return block.items.length > 0;
    case "log":
      return block.text.trim() !== "";
    case "chart":
      return block.series.some(({ points }) => points.some(([, y]) => y !== null));
    default:
      return block.rows.length > 0;
  }
}

function recordOf(report: Report, consents: Approval[]): Content["record"] {
  const rows: [string, string | number | null][] = [
    ["Outcome", `${report.outcome}, ${report.conclusive ? "conclusive" : "not conclusive"}, exit ${report.exit_code}`],
    ["Started", report.started_at && formatTime(report.started_at)],
    ["Took", report.duration_ms === null ? null : formatDuration(report.duration_ms)],
    ["Study", report.study_id],
    ["Run", report.run_id],
    ["Seed", report.seed],
    ["Plan hash", report.plan_hash],
    ...consents.map(({ person, plan_hash, created_at }): [string, string] => [
      "Approved by",
      `${person}, for plan ${plan_hash.slice(0, 12)}, on ${formatTime(created_at)}`,
    ]),
  ];
  return rows.flatMap(([label, value]) => (value === null ? [] : [[label, String(value)]]));
}
