import type { HTTPException } from "hono/http-exception";
import { loadKind } from "../../core/kinds/index.ts";
import type { Scope } from "../../core/scope.ts";
import { card, checkList, factList, folded, log, noteList } from "../../report/cards.ts";
import { html } from "../../report/markup.ts";
import { gateChecks, planFacts, planLists, worstCase } from "../../report/plan.ts";
import { byId, read } from "../api.ts";
import { show } from "../layout.ts";
import { heading, historyPath, rows, runRow, tiles, when } from "../parts.ts";
import type { Visit } from "../session.ts";
import { changesCard } from "./changes.ts";
import { approvalCard, consentsCard } from "./consent.ts";

/** A frozen plan in plain words, and the place to approve it. `refused` is why an approval just failed. */
export async function studyPage(c: Visit, id: string, refused?: HTTPException) {
  const get = (studyId: string) => read(c.var.api.studies[":id"].$get(byId(studyId)));
  const study = await get(id);
  const previous = study.previous_approved ? await get(study.previous_approved) : null;
  const { description, gates, limitations, runs } = study;
  const scope = study as Scope;
  const kind = await loadKind(study.kind);
  const standing = study.plan.source.type === "git" && !kind.consent;
  const sealed = kind.sealsAfterRun && runs.some((run) => run.started_at && run.outcome !== "error");

  const [steps, ...bounds] = planLists(scope).map(({ title, items, ordered }) => {
    const entries = items.map((item) => html`<li>${withCommands(item)}</li>`);
    return card(title, ordered ? html`<ol class="steps">${entries}</ol>` : html`<ul class="steps">${entries}</ul>`);
  });
  const plan = [
    description.hypothesis && card("Hypothesis", html`<p class="lead">${description.hypothesis}</p>`),
    previous && changesCard(study, previous),
    steps,
    html`<div class="pair narrow">${bounds}</div>`,
    card("Where and with what", factList(planFacts(scope))),
    limitations.length > 0 && card("Limitations", noteList(limitations)),
    folded("The exact plan, as hashed", log(JSON.stringify(study.plan, null, 2))),
  ];
  const aside = [
    sealed
      ? card("Sealed", html`<p>A study of this kind runs once. Scope its file again for another run.</p>`)
      : approvalCard(c, study, { standing, problem: refused?.message }),
    consentsCard(c, study),
    gates.length > 0 && card("Readiness gates", checkList(gateChecks(scope))),
  ];

  return show(c, {
    title: study.name,
    tab: "Studies",
    status: refused?.status,
    body: [
      heading(study.name, html`${study.kind} study · written by ${study.author} · ${when(study.created_at)}`, {
        above: html`Plan ${study.plan_hash.slice(0, 8)}`,
        actions: html`<a class="button" href="${historyPath(study.name)}">History</a>`,
      }),
      tiles([
        ["Duration at worst", worstCase(scope)],
        ["Steps", description.steps.length],
        ["Stop rules", description.stop_rules.length || "none"],
        ["Secrets it reads", study.plan.secrets.length || "none"],
      ]),
      html`<div class="split"><div class="stack">${plan}</div><div class="stack aside">${aside}</div></div>`,
      runs.length > 0 && card("Runs of this plan", rows(runs.map((run) => runRow(run, run.run_id)))),
    ],
  });
}

/** The backticks stay: inside a command they are the shell's, and an approver must see them. */
const withCommands = (text: string) =>
  text.split(/(`[^`]*`)/).map((part, index) => (index % 2 ? html`<code>${part}</code>` : part));
