import { badge } from "../report/cards.ts";
import { type Child, html } from "../report/markup.ts";
import { formatTime, type Standing, standingOf } from "../report/words.ts";
import type { Run } from "./api.ts";
import { here, type Visit } from "./session.ts";

export const runPath = (id: string) => `/runs/${encodeURIComponent(id)}`;
export const studyPath = (id: string) => `/studies/${encodeURIComponent(id)}`;
export const historyPath = (name: string) => `/history?${new URLSearchParams({ name })}`;

export const runLink = ({ run_id }: { run_id: string }, text: Child = run_id) =>
  html`<a href="${runPath(run_id)}">${text}</a>`;

export const heading = (title: string, line: Child, { above, actions }: { above?: Child; actions?: Child } = {}) =>
  html`<header class="title"><div>${above && html`<p class="eyebrow">${above}</p>`}<h1>${title}</h1><p>${line}</p></div>${actions && html`<div class="actions">${actions}</div>`}</header>`;

export const empty = (title: string, advice: string, command?: string) =>
  html`<section class="card empty"><h2>${title}</h2><p>${advice}</p>${command && html`<pre>${command}</pre>`}</section>`;

export const form = (c: Visit, action: string, fields: Child) =>
  html`<form class="stack" method="post" action="${action}"><input type="hidden" name="csrf" value="${c.var.session.csrf}"><input type="hidden" name="back" value="${here(c)}">${fields}</form>`;

/** A part of the page that follows the server. It must hold nothing that people type into. */
export const live = (id: string, body: Child) => html`<div id="${id}" class="stack" data-live>${body}</div>`;

export const tiles = (figures: [label: string, value: Child][]) =>
  html`<dl class="tiles">${figures.map(([label, value]) => html`<div class="card"><dt>${label}</dt><dd>${value}</dd></div>`)}</dl>`;

export function older(c: Visit, cursor: string | null) {
  if (!cursor) return null;
  return html`<p><a class="button" href="?${new URLSearchParams({ ...c.req.query(), cursor }).toString()}">Older</a></p>`;
}

const RELATIVE = new Intl.RelativeTimeFormat("en");
const UNITS = [
  ["day", 864e5],
  ["hour", 36e5],
  ["minute", 6e4],
] as const;

/** Relative, as the server does not know the reader's time zone. */
export function when(time: string) {
  const ahead = Date.parse(time) - Date.now();
  const [unit, size] = UNITS.find(([, size]) => Math.abs(ahead) >= size) ?? [];
  const now = ahead > 0 ? "within a minute" : "just now";
  const text = unit && size ? RELATIVE.format(Math.round(ahead / size), unit) : now;
  return html`<time datetime="${time}" title="${formatTime(time)}">${text}</time>`;
}

export function runStanding({ status, outcome, conclusive, exit_code }: Run): Standing {
  if (outcome) return standingOf({ outcome, conclusive: conclusive === true, exit_code: exit_code ?? 1 });
  if (status === "stopping") return { label: "Stopping", tone: "undecided" };
  return { label: status === "queued" ? "Queued" : "Running", tone: "neutral" };
}

export const row = (title: Child, line: Child, end: Child, middle?: Child) =>
  html`<li><div>${title}<p>${line}</p></div>${middle}<div class="end">${end}</div></li>`;

export const rows = (items: Child[]) => html`<ul class="rows">${items}</ul>`;

export const runRow = (run: Run, title = run.name) =>
  row(html`<a class="name" href="${runPath(run.run_id)}">${title}</a>`, runLine(run), runEnd(run));

export const runLine = (run: Run) =>
  run.verdict ?? `Started by ${run.requested_by}, ${run.runner ? `on ${run.runner}` : "waiting for a runner"}.`;

export const runEnd = (run: Run) => [badge(runStanding(run)), when(run.started_at ?? run.created_at)];
