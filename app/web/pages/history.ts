import type { InferResponseType } from "hono/client";
import { canonical } from "../../core/hash.ts";
import { plural } from "../../core/units.ts";
import { badge, card } from "../../report/cards.ts";
import { chartSvg } from "../../report/chart.ts";
import { html } from "../../report/markup.ts";
import { type Client, type Run, read } from "../api.ts";
import { show } from "../layout.ts";
import { empty, heading, older, row, rows, runRow, runStanding, studyPath, when } from "../parts.ts";
import type { Visit } from "../session.ts";

type Point = InferResponseType<Client["trend"]["$get"]>["items"][number];

/** As many as fit side by side on a phone. */
const MOST_NAMES = 5;
const OPEN_CHARTS = 4;

/** Every plan and run of one name, and how its figures moved from commit to commit. */
export async function historyPage(c: Visit) {
  const { api } = c.var;
  const { name = "", cursor } = c.req.query();
  if (!name) return c.redirect("/", 303);
  const [studies, runs, trend] = await Promise.all([
    read(api.studies.$get({ query: { name, limit: 10 } })),
    read(api.runs.$get({ query: { name, cursor } })),
    read(api.trend.$get({ query: { name } })),
  ]);
  const [newest] = studies.items;
  if (!newest) return c.notFound();
  const runRows = runs.items.map((run) => {
    const commit = commitOf(run);
    return runRow(run, commit ? `Commit ${commit}` : run.run_id);
  });
  const planRows = studies.items.map(({ study_id, plan_hash, author, created_at, approved, latest_run }) =>
    row(
      html`<a class="name" href="${studyPath(study_id)}">Plan ${plan_hash.slice(0, 8)}</a>`,
      `Written by ${author}.`,
      [
        badge({ label: approved ? "Approved" : latest_run ? "Has run" : "Not approved", tone: "neutral" }),
        when(created_at),
      ],
    ),
  );
  const [latest, before] = alike(trend.items).reverse();
  const pair = latest && before && new URLSearchParams({ a: before.run_id, b: latest.run_id }).toString();

  return show(c, {
    title: name,
    tab: "Studies",
    body: [
      heading(name, `${newest.kind} study`, {
        above: "History",
        actions: html`${pair && html`<a class="button" href="/compare?${pair}">Compare the last two</a>`}<a class="button" href="${studyPath(newest.study_id)}">Latest plan</a>`,
      }),
      trendCards(trend.items),
      runRows.length > 0 ? card("Runs", rows(runRows)) : empty("No runs yet", "Approve its plan, then run it."),
      older(c, runs.next_cursor),
      card("Latest plans", rows(planRows)),
    ],
  });
}

const commitOf = ({ source }: Run) => (source.type === "git" ? source.commit.slice(0, 7) : null);

/** The runs that can be compared with the latest one that measured something, oldest first. */
function alike(points: Point[]): Point[] {
  const measured = points.filter(({ conclusive, outcome }) => conclusive || outcome === "undecided");
  return measured.filter(({ basis }) => canonical(basis) === canonical(measured.at(-1)?.basis));
}

function trendCards(all: Point[]) {
  const points = alike(all);
  if (points.length < 2) return null;
  const step = Math.ceil((points.length - 1) / (MOST_NAMES - 1));
  const names = points
    .map((point, index) => ({ at: index + 1, text: commitOf(point) ?? `run ${index + 1}` }))
    .filter(({ at }) => (points.length - at) % step === 0);

  const charts = (points.at(-1)?.measures ?? []).map(({ name, better, text }) => {
    const figures = points.map(({ measures }) => measures.find((measure) => measure.name === name));
    const chart = {
      x: { label: points.some(commitOf) ? "commit" : "oldest to newest" },
      y: { label: `Latest: ${text}. ${better === "higher" ? "Higher" : "Lower"} is better.` },
      series: [
        { name, points: figures.map((each, index): [number, number | null] => [index + 1, each?.value ?? null]) },
      ],
    };
    const whiskers = points.flatMap((point, index) => {
      const figure = figures[index];
      return figure ? { at: index + 1, low: figure.low, high: figure.high, tone: runStanding(point).tone } : [];
    });
    return card(name, chartSvg(name, chart, { names, whiskers }));
  });
  const left = all.length - points.length;
  return [
    html`<div class="pair">${charts.slice(0, OPEN_CHARTS)}</div>`,
    charts.length > OPEN_CHARTS &&
      html`<details><summary>${plural(charts.length - OPEN_CHARTS, "more figure")}</summary><div class="pair">${charts.slice(OPEN_CHARTS)}</div></details>`,
    html`<p class="soft">Each bar is the noise in a figure, in the colour of its run's outcome.${left > 0 && ` Left out: ${plural(left, "run")} without a result, or under other faults or load.`}</p>`,
  ];
}
