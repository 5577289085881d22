import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, extname, resolve } from "node:path";
import type { Report } from "../../app/core/kind.ts";
import type { RenderOptions } from "../../app/report/content.ts";
import { type Format, render } from "../../app/report/render.ts";
import type { Flags } from "../engines/engine.ts";
import { listFlag } from "../list-flag.ts";
import { usage } from "./failure.ts";

const BY_EXTENSION: Record<string, Format> = {
  ".html": "html",
  ".md": "markdown",
  ".xml": "junit",
  ".json": "json",
  ".txt": "text",
};

/** Empties the files of `--report` now, so that a bad path shows before the run and no old verdict outlives it. */
export function prepareReportFiles(flags: Flags, studyFile: string) {
  if ([...listFlag(flags.report), ...listFlag(flags.eventsFile)].some((path) => resolve(path) === resolve(studyFile))) {
    throw usage(`${studyFile} is the study itself. Write its report and events to other files.`);
  }
  const files = listFlag(flags.report).map((path) => {
    const format = BY_EXTENSION[extname(path).toLowerCase()];
    if (!format)
      throw usage(`--report takes a name that ends in ${Object.keys(BY_EXTENSION).join(", ")}, not ${path}.`);
    return { path, format };
  });
  for (const { path } of files) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, "");
  }
  return async (report: Report, options: RenderOptions = {}) => {
    for (const { path, format } of files) writeFileSync(path, await render(report, format, options));
  };
}
