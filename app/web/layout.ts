import { raw } from "hono/html";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { type Child, html } from "../report/markup.ts";
import { type Halt, read } from "./api.ts";
import { asset, LOGO } from "./assets.ts";
import { form, live, runLink, when } from "./parts.ts";
import { may, type Visit } from "./session.ts";

const TABS = { Studies: "/", Runs: "/runs", Compare: "/compare", Runners: "/runners", Audit: "/audit" };

export interface Page {
  title: string;
  tab?: keyof typeof TABS;
  body: Child;
  status?: ContentfulStatusCode;
  /** Seconds between updates of the page's live parts. */
  refresh?: number;
  /** When this changes, the whole page is loaded again. */
  stage?: string;
}

export const BRAND = html`<a class="brand" href="/">${raw(LOGO)}Shakedown</a>`;

export function documentOf(c: Visit, { title, body, status = 200, refresh, stage }: Page) {
  return c.html(
    html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · Shakedown</title><link rel="stylesheet" href="${asset("console.css")}"><link rel="icon" href="${asset("icon.svg")}">
<script type="module" src="${asset("console.js")}"></script></head>
<body data-refresh="${refresh}" data-stage="${stage}">${body}</body></html>`,
    status,
  );
}

/** A page for someone who is signed in. Each has the halt button, and says so when all runs are halted. */
export async function show(c: Visit, page: Page) {
  const { name, role } = c.var.session.me;
  const halt = await read(c.var.api.halt.$get());
  const tabs = Object.entries(TABS).map(
    ([tab, path]) => html`<a href="${path}"${tab === page.tab && html` aria-current="page"`}>${tab}</a>`,
  );
  return documentOf(c, {
    ...page,
    // The answer to a form has no address to ask again.
    refresh: c.req.method === "GET" ? page.refresh : undefined,
    body: html`<header class="top"><div>${BRAND}<nav>${tabs}</nav><span class="who"><b>${name}</b>${role !== name && ` · ${role}`}</span>
${form(c, "/sign-out", html`<button class="link">Sign out</button>`)}<button class="danger" popovertarget="halt">Halt</button></div></header>
${haltDialog(c)}${live("halted", haltBanner(c, halt))}
<div id="stale" class="banner" role="alert" hidden><div><p><b>No answer from the server.</b> This page may be out of date.</p></div></div>
<main>${page.body}</main>`,
  });
}

function haltDialog(c: Visit) {
  const fields = html`<h2>Halt every run?</h2>
<p>Every run stops and lifts its faults. Nothing starts again until an admin resumes.</p>
<label>Reason (optional)<input name="reason" maxlength="1000" autocomplete="off" autofocus></label>
<div class="actions"><button class="danger">Halt all runs</button><button type="button" popovertarget="halt" popovertargetaction="hide">Not now</button></div>`;
  return html`<div id="halt" class="card" popover>${form(c, "/halt", fields)}</div>`;
}

function haltBanner(c: Visit, { halted, by, reason, at, unconfirmed }: Halt) {
  if (!halted) return null;
  const waiting = unconfirmed.map((run, index) => [index > 0 && ", ", runLink(run, run.name)]);
  return html`<div class="banner" role="status"><div><p><b>All runs are halted.</b> By ${by}, ${at && when(at)}${reason && `: ${reason}`}
${waiting.length > 0 && html`<br>Not yet confirmed stopped: ${waiting}`}</p>
${may(c, "admin") ? form(c, "/resume", html`<button>Resume</button>`) : html`<span>An admin can resume.</span>`}</div></div>`;
}
