import { lstatSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { isRecord } from "../../../app/core/document.ts";
import { type Failure, messageOf } from "../../../app/core/errors.ts";
import { eventLines } from "../../../app/core/kinds/experiment/event-lines.ts";
import type { ExperimentEvent } from "../../../app/core/kinds/experiment/events.ts";
import { History } from "../../../app/core/kinds/experiment/history.ts";
import { buildJournal } from "../../../app/core/kinds/experiment/journal.ts";
import { NEVER_STARTED, RUN_SCHEMA } from "../../../app/core/kinds/experiment/sections.ts";
import type { ExperimentSpec } from "../../../app/core/kinds/experiment/spec.ts";
import { masked } from "../../../app/core/kinds/experiment/stand-ins.ts";
import type { Frontend } from "../engine.ts";
import { gather } from "./gather.ts";
import { outputPaths } from "./output-paths.ts";
import { readSettings } from "./settings.ts";

/** Scripts branch on the names of upstream's error classes. */
function upstreamError(error: Failure | null): Failure | null {
  if (error?.stage === "load") return { ...error, type: "InvalidSource" };
  return error?.type === "invalid-study" ? { ...error, type: "InvalidExperiment" } : error;
}

/** The events file is opened early, to know that it can be written. A run that never began leaves none. */
function removeIfEmpty(path: string | null): void {
  const file = path ? lstatSync(path, { throwIfNoEntry: false }) : null;
  if (path && file?.isFile() && file.size === 0) rmSync(path);
}

export const frontend: Frontend<ExperimentSpec> = {
  gather,
  check: async (spec, folder) => (await import("./validate.ts")).validateHere(spec, folder),
  eventLines,

  async onValidation(news) {
    // Gathering reports a settings file that cannot be read.
    const settings = await readSettings(news.flags).catch(() => null);
    if (settings?.notifications) await (await import("./validate.ts")).notifyOfValidation(settings, news);
  },

  validation(result, document) {
    const title = isRecord(document?.value) ? document.value.title : null;
    return {
      schema: "chaostoolkit/agent/validate/v1",
      command: "validate",
      ...result,
      title: typeof title === "string" ? title : null,
      error: upstreamError(result.error as Failure | null),
    };
  },

  report(report, { source, flags }) {
    const started = "journal" in report && report.journal !== null;
    return {
      ...report,
      ...(started ? outputPaths(flags) : NEVER_STARTED),
      schema: RUN_SCHEMA,
      kind: "experiment",
      source,
      error: upstreamError(report.error),
    };
  },

  async afterRun({ plan, events, flags }) {
    const history = new History(events as readonly ExperimentEvent[]);
    const { journal_path: path, events_path } = outputPaths(flags);
    if (!history.started) return removeIfEmpty(events_path);
    try {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, `${JSON.stringify(buildJournal(masked(plan.spec), history), null, 2)}\n`);
    } catch (error) {
      // The run is stored, and its report must still be printed.
      console.error(`warning: the journal could not be written: ${messageOf(error)}. Name another --journal-path.`);
    }
  },
};
