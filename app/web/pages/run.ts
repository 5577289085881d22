import type { Report } from "../../core/kind.ts";
import { card } from "../../report/cards.ts";
import { contentOf } from "../../report/content.ts";
import { byline, reportBody } from "../../report/html.ts";
import { html } from "../../report/markup.ts";
import { FORMATS, type Format, MEDIA_TYPES, render } from "../../report/render.ts";
import { byId, read } from "../api.ts";
import { show } from "../layout.ts";
import { empty, heading, historyPath, live, older, rows, runPath, runRow, studyPath } from "../parts.ts";
import type { Visit } from "../session.ts";
import { forgetEvents } from "../watch.ts";
import { livePage } from "./live.ts";

const FILES: Record<Format, [label: string, extension: string]> = {
  html: ["HTML", "html"],
  markdown: ["Markdown", "md"],
  junit: ["JUnit", "xml"],
  json: ["JSON", "json"],
  text: ["Text", "txt"],
};

export async function runsPage(c: Visit) {
  const { items, next_cursor } = await read(c.var.api.runs.$get({ query: { cursor: c.req.query("cursor") } }));
  const list =
    items.length > 0
      ? card("Newest first", rows(items.map((run) => runRow(run))))
      : empty("No runs yet", "Runs appear here as they are queued.", "shakedown run STUDY");
  return show(c, {
    title: "Runs",
    tab: "Runs",
    refresh: 3,
    body: [heading("Runs", "Every run of every study."), live("runs", [list, older(c, next_cursor)])],
  });
}

/** A run as it goes, and then its report, at one address. */
export async function runPage(c: Visit, id: string) {
  const run = await runOf(c, id);
  if (!run.finished_at) return livePage(c, run);
  forgetEvents(id);
  const content = await contentOf(await reportOf(c, id), run.consents);
  const downloads = Object.entries(FILES).map(
    ([format, [label]]) => html`<a class="button" href="${runPath(id)}/report/${format}" download>${label}</a>`,
  );
  const actions = html`<a class="button" href="${studyPath(run.study_id)}">Plan</a><a class="button" href="${historyPath(run.name)}">History</a>
<a class="button" href="/compare?b=${encodeURIComponent(id)}">Compare</a>`;
  return show(c, {
    title: `${content.standing.label}: ${run.name}`,
    tab: "Runs",
    body: [
      heading(run.name, byline(content), { above: "Report", actions }),
      reportBody(content),
      html`<div class="actions"><span class="soft">Download as</span>${downloads}</div>`,
    ],
  });
}

export async function downloadReport(c: Visit, id: string, name: string) {
  const format = FORMATS.find((each) => each === name);
  if (!format) return c.notFound();
  const run = await runOf(c, id);
  return c.body(await render(await reportOf(c, id), format, { consents: run.consents }), 200, {
    "content-type": MEDIA_TYPES[format],
    "content-disposition": `attachment; filename="${run.run_id}.${FILES[format][1]}"`,
  });
}

const runOf = (c: Visit, id: string) => read(c.var.api.runs[":id"].$get(byId(id)));

const reportOf = (c: Visit, id: string): Promise<Report> =>
  read(c.var.api.runs[":id"].report.$get({ ...byId(id), query: {} }));
