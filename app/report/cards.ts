import type { Block, Check } from "../core/blocks.ts";
import type { Note } from "../core/outcome.ts";
import { chartSvg, intervalSvg } from "./chart.ts";
import { type Child, html, type Markup } from "./markup.ts";
import { logText, type Standing, splitMessage, type Tone } from "./words.ts";

/** A table of detail with more rows than this starts folded. */
const LONG = 8;

// Drawn, not typed: a font may lack the glyphs, and colour alone would not do.
const SHAPES: Record<Tone, string> = {
  held: "M5.5 10.3l3 3 6-6.3",
  broken: "M6.5 6.5l7 7m0-7l-7 7",
  undecided: "M10 5.5v5.2m0 3.6v.1",
  neutral: "M10 10v.01",
};

export const icon = (tone: Tone, label: string = tone): Markup =>
  html`<svg class="icon ${tone}" viewBox="0 0 20 20" role="img" aria-label="${label}"><circle cx="10" cy="10" r="10"/><path d="${SHAPES[tone]}"/></svg>`;

export const badge = ({ tone, label }: Standing): Markup => html`<span class="badge ${tone}">${label}</span>`;

export const card = (title: string, body: Child, style = ""): Markup =>
  html`<section class="card ${style}"><h2>${title}</h2>${body}</section>`;

export const folded = (title: string, body: Child): Markup =>
  html`<details class="card"><summary><h2>${title}</h2></summary>${body}</details>`;

/** An id or a hash, which people compare character by character. */
const OPAQUE = /^(\w+_)?[0-9a-f]{16,}$/;

export const factList = (rows: [string, string][]): Markup =>
  html`<dl class="facts">${rows.map(([label, value]) => html`<div><dt>${label}</dt><dd>${OPAQUE.test(value) ? html`<code>${value}</code>` : value}</dd></div>`)}</dl>`;

export const noteList = (notes: Note[]): Markup =>
  html`<ul class="notes">${notes.map(({ code, message }) => {
    const [first, quoted] = splitMessage(message);
    return html`<li>${first} <code>${code}</code>${quoted && log(quoted)}</li>`;
  })}</ul>`;

export const checkList = (items: Check[]): Markup =>
  html`<ul class="checks">${items.map(
    ({ name, status, detail, interval }) =>
      html`<li class="${status}">${icon(status)}<div><b>${name}</b><p>${detail}</p></div>${interval && intervalSvg(interval)}</li>`,
  )}</ul>`;

/** On a phone a row wraps, and each cell shows its column's name. */
export function dataTable(columns: string[], rows: { cells: Child[]; status?: Tone }[]): Markup {
  const marked = rows.some(({ status }) => status);
  return html`<div class="scroll"><table><thead><tr>${marked && html`<td></td>`}${columns.map((name) => html`<th>${name}</th>`)}</tr></thead><tbody>${rows.map(
    ({ cells, status }) =>
      html`<tr>${marked && html`<td class="status">${status && icon(status)}</td>`}${cells.map((cell, index) => html`<td data-label="${columns[index]}"><span>${cell}</span></td>`)}</tr>`,
  )}</tbody></table></div>`;
}

export const log = (text: string): Markup => html`<pre tabindex="0">${logText(text)}</pre>`;

export function blockCard(block: Block): Markup {
  switch (block.type) {
    case "facts":
      return card(block.title, factList(block.rows));
    case "checks":
      return card(block.title, checkList(block.items));
    case "table":
      return (block.detail && block.rows.length > LONG ? folded : card)(
        block.title,
        dataTable(block.columns, block.rows),
      );
    case "chart":
      return card(block.title, chartSvg(block.title, block));
    case "log":
      return (block.detail ? folded : card)(block.title, log(block.text));
  }
}

/** Charts first, side by side, then the rest in their kind's order. */
export function blockCards(blocks: Block[]): Markup {
  const charts = blocks.filter((block) => block.type === "chart");
  const rest = blocks.filter((block) => block.type !== "chart");
  return html`${charts.length > 0 && html`<div class="pair">${charts.map(blockCard)}</div>`}${rest.map(blockCard)}`;
}

export const hero = ({ tone, label }: Standing, sentence: string, more?: Child): Markup =>
  html`<section class="hero ${tone}">${icon(tone, label)}<div><h2>${label}</h2><p>${sentence}</p>${more}</div></section>`;
