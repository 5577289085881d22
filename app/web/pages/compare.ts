import type { Comparison, Difference } from "../../core/compare.ts";
import { card, dataTable, hero } from "../../report/cards.ts";
import { html } from "../../report/markup.ts";
import { formatTime, type Standing } from "../../report/words.ts";
import { type Run, read } from "../api.ts";
import { show } from "../layout.ts";
import { empty, heading, runLink, runStanding } from "../parts.ts";
import type { Visit } from "../session.ts";

const CHANGES = {
  worse: { status: "broken", word: "Worse" },
  better: { status: "held", word: "Better" },
  same: { status: undefined, word: "Same" },
} as const;

export async function comparePage(c: Visit) {
  const { api } = c.var;
  const ended = (await read(api.runs.$get({ query: { limit: 200 } }))).items.filter((run) => run.finished_at);
  const b = c.req.query("b") ?? ended[0]?.run_id;
  const a = c.req.query("a") ?? runBefore(ended, b);
  const comparison = a && b ? await read(api.compare.$get({ query: { a, b } })) : null;
  const picker = html`<form class="card fields" action="/compare">${choice("a", "A, the reference", ended, a)}${choice("b", "B, the change", ended, b)}<button class="primary">Compare</button></form>`;
  return show(c, {
    title: "Compare",
    tab: "Compare",
    body: [
      heading("Compare", "What got better or worse from one run to another, beyond noise."),
      ended.length > 1
        ? picker
        : empty("Nothing to compare yet", "Run one study twice, such as before and after a change."),
      comparison && result(comparison),
    ],
  });
}

function runBefore(runs: Run[], id?: string): string | undefined {
  const index = runs.findIndex((run) => run.run_id === id);
  return runs.slice(index + 1).find((run) => run.name === runs[index]?.name && run.conclusive)?.run_id;
}

function choice(name: string, label: string, runs: Run[], chosen = "") {
  const option = (run: Run) =>
    html`<option value="${run.run_id}"${run.run_id === chosen && html` selected`}>${run.name} · ${runStanding(run).label} · ${formatTime(run.created_at)}</option>`;
  const unlisted = !runs.some((run) => run.run_id === chosen);
  return html`<label class="long">${label}<select name="${name}" required>${unlisted && html`<option value="${chosen}">${chosen || "Choose a run"}</option>`}${runs.map(option)}</select></label>`;
}

function standing({ comparable, regression, differences }: Comparison): Standing {
  if (!comparable) return { label: "Not comparable", tone: "undecided" };
  if (regression) return { label: "Regression", tone: "broken" };
  return differences.length > 0 ? { label: "Improvement", tone: "held" } : { label: "No change", tone: "neutral" };
}

function result(comparison: Comparison) {
  const { a, b, differences, unchanged, verdict } = comparison;
  const figures = (title: string, items: Difference[]) =>
    items.length > 0 &&
    card(
      title,
      dataTable(
        ["Figure", a.label, b.label, "Change"],
        items.map((item) => ({
          status: CHANGES[item.change].status,
          cells: [item.name, item.a.text, item.b.text, CHANGES[item.change].word],
        })),
      ),
    );
  const sides = [a, b].map(({ label, name, run_id, commit, outcome }) => ({
    cells: [label, name, commit?.slice(0, 12) ?? "none", outcome, run_id && runLink({ run_id })],
  }));
  return [
    hero(standing(comparison), verdict),
    figures("Beyond noise", differences),
    figures("Within noise", unchanged),
    card("The two runs", dataTable(["Side", "Study", "Commit", "Outcome", "Report"], sides)),
  ];
}
