import { badge, dataTable } from "../../report/cards.ts";
import { html } from "../../report/markup.ts";
import type { Standing } from "../../report/words.ts";
import { read } from "../api.ts";
import { show } from "../layout.ts";
import { empty, heading, live, older, runLink, when } from "../parts.ts";
import type { Visit } from "../session.ts";

const STATES = {
  idle: { label: "Idle", tone: "held" },
  busy: { label: "Busy", tone: "neutral" },
  offline: { label: "Offline", tone: "undecided" },
  unconfirmed: { label: "Clean-up unconfirmed", tone: "broken" },
} satisfies Record<string, Standing>;

export async function runnersPage(c: Visit) {
  const { items, next_cursor } = await read(c.var.api.runners.$get({ query: { cursor: c.req.query("cursor") } }));
  const table = dataTable(
    ["Runner", "State", "Runs", "Labels", "Kinds", "Version", "Last seen"],
    items.map((runner) => ({
      cells: [
        html`<b>${runner.name}</b>`,
        badge(STATES[runner.status]),
        runner.runs.map((run_id) => html`<div>${runLink({ run_id })}</div>`),
        runner.labels.join(", "),
        runner.kinds.join(", "),
        runner.version,
        when(runner.seen_at),
      ],
    })),
  );
  const command = `shakedown runner --server ${new URL(c.req.url).origin}`;
  const list =
    items.length > 0
      ? html`<section class="card">${table}</section>`
      : empty("No runner has connected", "Start one, with a runner's token in SHAKEDOWN_TOKEN.", command);
  return show(c, {
    title: "Runners",
    tab: "Runners",
    refresh: 3,
    body: [
      heading("Runners", "The machines that hold a run, or were seen in the last day."),
      live("runners", [list, older(c, next_cursor)]),
    ],
  });
}
