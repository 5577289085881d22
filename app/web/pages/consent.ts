import { plural } from "../../core/units.ts";
import { badge, card } from "../../report/cards.ts";
import { html } from "../../report/markup.ts";
import type { Study } from "../api.ts";
import { form, rows, studyPath, when } from "../parts.ts";
import { may, type Visit } from "../session.ts";

interface Offer {
  /** Can a consent to this plan cover later commits? */
  standing: boolean;
  problem?: string;
}

/** The next step for this person: approve the plan, run it, or find who can. */
export function approvalCard(c: Visit, study: Study, offer: Offer) {
  if (study.plan.source.type === "local") {
    const command = html`<pre>shakedown run ${study.study_id}</pre>`;
    return card("A local study", [html`<p>It runs only on the machine that holds its files.</p>`, command]);
  }
  const wrote = c.var.session.me.name === study.author;
  const approver = may(c, "approver") && !wrote;
  if (study.approved) {
    const run = form(c, `${studyPath(study.study_id)}/run`, html`<button class="primary">Run it now</button>`);
    const again = html`<details${offer.problem && html` open`}><summary>Give another consent</summary>${approveForm(c, study, offer)}</details>`;
    const next = may(c, "author") ? run : html`<p>An author can start it.</p>`;
    return card("Approved", [html`<p>This exact plan may run.</p>`, next, approver && again], "alert held");
  }
  if (approver) return card("Approve this plan", approveForm(c, study, offer));
  const why = wrote
    ? "You wrote this study, so another approver must read it. Send them the address of this page."
    : `An approver other than ${study.author} must read it first. Your role cannot approve.`;
  return card("Waiting for approval", html`<p>${why}</p>`, "alert undecided");
}

function approveForm(c: Visit, study: Study, { standing, problem }: Offer) {
  const typed = c.var.form ?? {};
  const terms = html`<div class="fields"><label>Runs<input name="runs" type="number" min="1" placeholder="1" value="${typed.runs}"></label>
<label>Hours it lasts<input name="hours" type="number" min="0.1" step="any" placeholder="24" value="${typed.hours}"></label></div>
${standing && html`<label>Branch, for a standing consent<input name="branch" autocomplete="off" value="${typed.branch}"></label><p class="soft">With a branch it covers this plan at every commit on that branch: by default any number of runs, for 30 days.</p>`}`;
  return form(
    c,
    `${studyPath(study.study_id)}/approve`,
    html`<p class="soft">Your consent names this plan's hash, and covers one run within 24 hours.</p>
<code class="phrase">${study.consent_phrase}</code>
<label>Type the phrase to approve<input name="phrase" value="${typed.phrase}" required autocomplete="off" autocapitalize="off" spellcheck="false"${problem && html` autofocus`}></label>
${problem && html`<p class="problem" role="alert">${problem}</p>`}
<details${Boolean(typed.runs || typed.hours || typed.branch) && html` open`}><summary>Other terms</summary><div class="stack">${terms}</div></details>
<button class="primary">Approve</button>`,
  );
}

export function consentsCard(c: Visit, study: Study) {
  const items = study.consents.toReversed().map((consent) => {
    const { person, type, status, runs, used, branch, phrase, consent_id } = consent;
    const active = status === "active";
    const terms = [
      type === "extra"
        ? `“${phrase}”`
        : runs === null
          ? `${plural(used, "run")} so far`
          : `${used} of ${plural(runs, "run")} used`,
      branch && `, any commit on ${branch}`,
      type === "invocation" && ", by running the file",
      active && [", ends ", when(consent.expires_at)],
    ];
    const revoke = html`<input type="hidden" name="consent" value="${consent_id}"><button class="link">Revoke</button>`;
    return html`<li><div><b>${person}</b> ${when(consent.created_at)}<p>${terms}</p></div>
${badge({ label: status, tone: active ? "held" : "neutral" })}${active && may(c, "approver") && form(c, `${studyPath(study.study_id)}/revoke`, revoke)}</li>`;
  });
  return items.length > 0 && card("Consents", rows(items));
}
