import { dataTable } from "../../report/cards.ts";
import { html } from "../../report/markup.ts";
import { formatTime } from "../../report/words.ts";
import { read } from "../api.ts";
import { show } from "../layout.ts";
import { empty, heading, older, runLink, studyPath } from "../parts.ts";
import type { Visit } from "../session.ts";

const FILTERS = [
  ["person", "Person", ""],
  ["action", "Action", "consent.given"],
  ["subject", "Subject", "a study or run id"],
] as const;

export async function auditPage(c: Visit) {
  const query = c.req.query();
  const { items, next_cursor } = await read(c.var.api.audit.$get({ query }));
  const filters = FILTERS.map(
    ([name, label, hint]) =>
      html`<label>${label}<input name="${name}" value="${query[name]}" placeholder="${hint}"></label>`,
  );
  const table = dataTable(
    ["When", "Who", "Action", "Subject", "Detail"],
    items.map(({ at, person, action, subject, detail }) => ({
      cells: [
        html`<time>${formatTime(at)}</time>`,
        html`<b>${person}</b>`,
        action,
        subjectLink(subject),
        details(detail),
      ],
    })),
  );
  return show(c, {
    title: "Audit log",
    tab: "Audit",
    body: [
      heading("Audit log", "Who did what, newest first. Entries are never changed or removed."),
      html`<form class="card fields" action="/audit">${filters}<button>Filter</button></form>`,
      items.length > 0
        ? html`<section class="card ledger">${table}</section>`
        : empty("No entries", "Nothing has been recorded that matches. A filter takes a whole value."),
      older(c, next_cursor),
    ],
  });
}

function subjectLink(subject: string | null) {
  if (subject?.startsWith("run_")) return runLink({ run_id: subject });
  return subject?.startsWith("st_") ? html`<a href="${studyPath(subject)}">${subject}</a>` : subject;
}

function details(detail: Record<string, unknown>) {
  const shown = (key: string, value: unknown) => {
    if (typeof value !== "string") return JSON.stringify(value);
    return key.endsWith("_hash") ? value.slice(0, 12) : value;
  };
  return Object.entries(detail)
    .filter(([, value]) => value !== null)
    .map(([key, value]) => html`<span class="detail"><span class="soft">${key}</span> ${shown(key, value)}</span> `);
}
