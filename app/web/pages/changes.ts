import { structuredPatch } from "diff";
import { stringify } from "yaml";
import type { Scope } from "../../core/scope.ts";
import { card } from "../../report/cards.ts";
import { html } from "../../report/markup.ts";
import { planFacts, planLists } from "../../report/plan.ts";
import type { Study } from "../api.ts";
import { studyPath, when } from "../parts.ts";

/** Past this many changed lines a diff is slow to find, and no help to read. */
const MOST_EDITS = 400;

const TITLE = "Changes since the last approved plan";

/** The plans themselves are compared as well as their words, as a change that the words leave out is still a change. */
export function changesCard(study: Study, previous: Study | null) {
  if (!previous)
    return card(TITLE, html`<p class="soft">No other plan of this name has been approved. Read all of it.</p>`);
  const link = html`<a href="${studyPath(previous.study_id)}">plan ${previous.plan_hash.slice(0, 8)}</a>`;
  const words = diff(inWords(previous), inWords(study), 0);
  const exact = diff(inFull(previous), inFull(study), 2);
  const code = stringify(previous.plan.source) !== stringify(study.plan.source);
  return card(TITLE, [
    html`<p class="soft">Against ${link}, written by ${previous.author} ${when(previous.created_at)}.${code && " The source differs, so the code that its commands run may have changed too."}</p>`,
    words,
    html`<details open><summary>In the exact plan</summary>${exact}</details>`,
  ]);
}

function inWords(study: Study): string {
  const scope = study as Scope;
  const facts = planFacts(scope).filter(([label]) => label !== "Plan hash");
  return `${[...planLists(scope).flatMap(({ items }) => items), ...facts.map((fact) => fact.join(": "))].join("\n")}\n`;
}

const inFull = ({ plan }: Study) => stringify(plan, { sortMapEntries: true, lineWidth: 0 });

function diff(before: string, after: string, context: number) {
  const patch = structuredPatch("", "", before, after, "", "", { context, maxEditLength: MOST_EDITS });
  if (!patch) return html`<p class="problem">Too much has changed to show side by side. Read it as a new plan.</p>`;
  const line = (text: string) => {
    const shown = `${text[0]} ${text.slice(1)}`;
    if (text.startsWith("+")) return html`<ins class="held">${shown}</ins>`;
    return text.startsWith("-") ? html`<del class="broken">${shown}</del>` : html`<span>${shown}</span>`;
  };
  const hunks = patch.hunks.map(({ lines }, index) => [
    index > 0 && context > 0 && html`<span class="soft">  …</span>`,
    lines.map(line),
  ]);
  return hunks.length > 0 && html`<pre class="diff">${hunks}</pre>`;
}
