import { raw } from "hono/html";
import { formatDuration } from "../core/units.ts";
import { blockCards, card, checkList, factList, hero, log, noteList } from "./cards.ts";
import type { Content } from "./content.ts";
import { html, type Markup } from "./markup.ts";
import { STYLE } from "./style.ts";
import { formatTime } from "./words.ts";

/** One file that runs no script and fetches nothing, and tells the browser to hold it to that. */
export function toHtml(content: Content): string {
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${content.standing.label}: ${content.name}</title>
<style>${raw(STYLE)}</style></head>
<body><main><header class="title"><div><p class="eyebrow">Shakedown report</p><h1>${content.name}</h1><p>${byline(content)}</p></div></header>
${reportBody(content)}</main></body></html>
`.toString();
}

export const byline = ({ report: { kind, started_at, duration_ms } }: Content): string =>
  [kind && `${kind} study`, started_at && formatTime(started_at), duration_ms !== null && formatDuration(duration_ms)]
    .filter(Boolean)
    .join(" · ");

/** The verdict, then the evidence for it. The console shows the same. */
export function reportBody(content: Content): Markup {
  const { report, cleanup, warnings, limitations, problem } = content;
  const clean = report.cleanup.status === "clean";
  const tidying = card(
    "Clean-up",
    [html`<p>${cleanup.summary}</p>`, cleanup.checks.length > 0 && checkList(cleanup.checks)],
    clean ? "" : "alert broken",
  );
  return html`${[
    hero(content.standing, report.verdict, problem && log(problem)),
    !clean && tidying,
    warnings.length > 0 && card("Warnings", noteList(warnings), "alert undecided"),
    blockCards(content.blocks),
    html`<div class="pair">${[limitations.length > 0 && card("Limitations", noteList(limitations)), clean && report.run_id && tidying]}</div>`,
    card("Record", factList(content.record)),
  ]}`;
}
