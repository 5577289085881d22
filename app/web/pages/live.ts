import { type EventOf, ofType } from "../../core/events.ts";
import type { Kind } from "../../core/kind.ts";
import { loadKind } from "../../core/kinds/index.ts";
import type { Plan } from "../../core/plan.ts";
import { buildReport } from "../../core/report.ts";
import { formatDuration } from "../../core/units.ts";
import { blockCards, card, hero } from "../../report/cards.ts";
import { hasContent } from "../../report/content.ts";
import { html } from "../../report/markup.ts";
import { byId, type Run, read } from "../api.ts";
import { show } from "../layout.ts";
import { form, heading, live, runPath, runStanding, studyPath } from "../parts.ts";
import { may, type Visit } from "../session.ts";
import { watchEvents } from "../watch.ts";

const LATEST_LINES = 30;

/** The evidence so far, judged by the same code as the report will be, and with no verdict. */
export async function livePage(c: Visit, run: Run) {
  const [kind, study, { events, caughtUp }] = await Promise.all([
    loadKind(run.kind),
    read(c.var.api.studies[":id"].$get(byId(run.study_id))),
    watchEvents(c.var.api, run.run_id),
  ]);
  const identity = { study_id: run.study_id, run_id: run.run_id, plan_hash: study.plan_hash };
  const blocks = kind.present(buildReport(kind, study.plan as Plan, identity, events));
  const charts = blocks.filter((block) => block.type === "chart" && hasContent(block));
  const { lines, now } = story(kind, events);
  const elapsed = run.started_at ? Math.max(0, Date.now() - Date.parse(run.started_at)) : 0;
  const worst = study.description.worst_case_ms;
  const clock = html`${worst !== null && html`<progress max="${worst}" value="${elapsed}"></progress>`}
<p class="clock">${formatDuration(Math.round(elapsed / 1000) * 1000)} so far${worst !== null && `, of ${formatDuration(worst)} at worst`}</p>`;
  const cancel = form(c, `${runPath(run.run_id)}/cancel`, html`<button>Cancel run</button>`);

  return show(c, {
    title: `${runStanding(run).label}: ${run.name}`,
    tab: "Runs",
    stage: "live",
    // Every look judges the whole run, so a long one is looked at less often.
    refresh: caughtUp ? Math.min(10, Math.ceil((events.length + 1) / 2000)) : 1,
    body: [
      heading(run.name, `${run.kind} study · started by ${run.requested_by}`, {
        above: "Live run",
        actions: [html`<a class="button" href="${studyPath(run.study_id)}">Plan</a>`, may(c, "author") && cancel],
      }),
      live("progress", [
        html`<div class="live">${hero(runStanding(run), waitingFor(run) ?? now, run.started_at && clock)}</div>`,
        !caughtUp && html`<p class="soft">Catching up: later events are still being read.</p>`,
        blockCards(charts),
        lines.length > 0 && card("Progress", html`<ol class="story">${lines}</ol>`),
      ]),
    ],
  });
}

function story(kind: Kind, events: EventOf[]) {
  const start = ofType(events, "run.started")[0]?.at ?? 0;
  const told = events.flatMap((event) => {
    const line = event.type === "run.warning" ? { text: `Warning: ${event.data.message}` } : kind.narrate(event);
    // A terminal lines labels up with spaces, which a page would run together.
    return line ? { ...line, text: line.text.replace(/(?<=\w) {2,}/, ": "), at: event.at } : [];
  });
  const lines = told
    .filter((line) => !("transient" in line && line.transient))
    .slice(-LATEST_LINES)
    .reverse()
    .map(({ at, text }) => html`<li><time>${formatDuration(Math.max(0, at - start))}</time><span>${text}</span></li>`);
  return { lines, now: told.at(-1)?.text ?? "Starting." };
}

function waitingFor({ status, stop, runs_on, lock, runner }: Run): string | null {
  if (stop) return `${stop.name} asked it to stop. Waiting for ${runner} to confirm that its faults are lifted.`;
  if (status !== "queued") return null;
  const labels = runs_on.length > 0 ? ` labelled ${runs_on.join(", ")}` : "";
  return `Waiting for a runner${labels}, and for the lock “${lock}” to be free.`;
}
