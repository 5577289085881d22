import { badge, card } from "../../report/cards.ts";
import { html } from "../../report/markup.ts";
import { formatTime, type Tone } from "../../report/words.ts";
import { type Run, read } from "../api.ts";
import { show } from "../layout.ts";
import * as part from "../parts.ts";
import type { Visit } from "../session.ts";

/** What needs a person first, then every study by name with its latest results. */
export async function homePage(c: Visit) {
  const query = { limit: 200, cursor: c.req.query("cursor") };
  const { items: newest, active, next_cursor } = await read(c.var.api.overview.$get({ query }));
  const waiting = newest.filter((study) => !study.latest_run && !study.approved);

  const waitingRows = waiting.map(({ study_id, name, kind, author, created_at }) =>
    part.row(
      html`<a class="name" href="${part.studyPath(study_id)}">${name}</a>`,
      html`A new ${kind} plan from ${author}, ${part.when(created_at)}.`,
      html`<a class="button primary" href="${part.studyPath(study_id)}">Review</a>`,
    ),
  );
  const results = newest.map((study) => ({ study, last: study.history[0] ?? study.latest_run }));
  const tones = results.flatMap(({ last }) => (last?.finished_at ? part.runStanding(last).tone : []));
  const count = (tone: Tone) => {
    const total = tones.filter((each) => each === tone).length;
    return total > 0 ? html`<span class="${tone}">${total}</span>` : 0;
  };
  const studyRows = results.map(({ study, last }) => {
    const path = last ? part.historyPath(study.name) : part.studyPath(study.study_id);
    const title = html`<a class="name" href="${path}">${study.name}</a> <span class="kind">${study.kind}</span>`;
    if (last) return part.row(title, part.runLine(last), part.runEnd(last), strip(study.history));
    const state = badge({ label: study.approved ? "Approved" : "Needs approval", tone: "neutral" });
    return part.row(title, "It has not run yet.", [state, part.when(study.created_at)]);
  });

  const body = [
    newest.length > 0 &&
      part.tiles([
        ["Passed last time", count("held")],
        ["Failed last time", count("broken")],
        ["No verdict", count("undecided")],
        ["In progress", active.length],
      ]),
    active.length > 0 && card("In progress", part.rows(active.map((run) => part.runRow(run)))),
    waiting.length > 0 && card("Waiting for approval", part.rows(waitingRows)),
    newest.length > 0
      ? card("All studies", part.rows(studyRows))
      : part.empty("No studies yet", "Write one, then send it here for approval.", firstSteps(c)),
    part.older(c, next_cursor),
  ];
  return show(c, {
    title: "Studies",
    tab: "Studies",
    refresh: 3,
    body: [part.heading("Studies", "What your systems have been shown to survive."), part.live("studies", body)],
  });
}

const firstSteps = (c: Visit) => `shakedown init\nshakedown scope FILE --server ${new URL(c.req.url).origin}`;

function strip(runs: Run[]) {
  const bar = (run: Run) => {
    const { tone, label } = part.runStanding(run);
    return html`<a class="${tone}" href="${part.runPath(run.run_id)}" title="${label}, ${formatTime(run.created_at)}"></a>`;
  };
  return html`<span class="strip">${runs.toReversed().map(bar)}</span>`;
}
