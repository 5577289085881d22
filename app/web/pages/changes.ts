import { diffArrays } from "diff";
import { canonical } from "../../core/hash.ts";
import type { Scope } from "../../core/scope.ts";
import { card } from "../../report/cards.ts";
import { html } from "../../report/markup.ts";
import { planFacts, planLists } from "../../report/plan.ts";
import type { Study } from "../api.ts";
import { studyPath, when } from "../parts.ts";

/** Past this many changed lines a diff is slow to find, and no help to read. */
const MOST_EDITS = 400;

/** The plans themselves are compared as well as their words, as a change that the words leave out is still a change. */
export function changesCard(study: Study, previous: Study) {
  const link = html`<a href="${studyPath(previous.study_id)}">plan ${previous.plan_hash.slice(0, 8)}</a>`;
  const words = diff(inWords(previous), inWords(study));
  const exact = diff(leaves(previous.plan), leaves(study.plan));
  const code = canonical(previous.plan.source) !== canonical(study.plan.source);
  return card("Changes since the last approved plan", [
    html`<p class="soft">Against ${link}, written by ${previous.author} ${when(previous.created_at)}.${code && " The source differs, so the code that its commands run may have changed too."}</p>`,
    words,
    html`<p class="soft">Every value that differs in the plan itself:</p>${exact}`,
  ]);
}

function inWords(study: Study): string[] {
  const scope = study as Scope;
  const facts = planFacts(scope).filter(([label]) => label !== "Plan hash");
  return [...planLists(scope).flatMap(({ items }) => items), ...facts.map((fact) => fact.join(": "))];
}

/** A line for each value, under its whole path, so that a changed line needs none round it. */
function leaves(value: unknown, path = ""): string[] {
  const entries = typeof value === "object" && value !== null ? Object.entries(value) : [];
  if (entries.length === 0) return [`${path.replace(/^\./, "")}: ${JSON.stringify(value)}`];
  const step = (key: string) =>
    Array.isArray(value) ? `[${key}]` : `.${/^[\w-]+$/.test(key) ? key : JSON.stringify(key)}`;
  return entries.flatMap(([key, child]) => leaves(child, path + step(key)));
}

function diff(before: string[], after: string[]) {
  const changes = diffArrays(before, after, { maxEditLength: MOST_EDITS });
  if (!changes) return html`<p class="problem">Too much has changed to list. Read it as a new plan.</p>`;
  const lines = changes.flatMap(({ added, removed, value }) => {
    if (added) return value.map((line) => html`<ins class="held">+ ${line}</ins>`);
    return removed ? value.map((line) => html`<del class="broken">- ${line}</del>`) : [];
  });
  return lines.length > 0 && html`<pre class="diff">${lines}</pre>`;
}
