import widthOf from "fast-string-width";
import type { Scope } from "../core/scope.ts";
import { gateChecks, planFacts, planLists } from "./plan.ts";
import { MARKS, oneLine, type Tone, visible } from "./words.ts";

/** Hostile text, made safe to print: no escape sequence, no cursor movement, no reordering. Line breaks stay. */
export function plain(text: string): string {
  // A line that starts with `::` or holds `##[` is a command to a CI runner that reads our output.
  return visible(text)
    .replace(/^([^\S\n]*)::/gm, "$1\\::")
    .replaceAll("##[", "##\\[")
    .replace(/##vso\[/gi, "##vso\\[");
}

export const plainLine = (text: string): string => plain(oneLine(text));

const SGR = { bold: "1", dim: "2", held: "32", broken: "31", undecided: "33", neutral: "36" };

export type Paint = (text: string, ...styles: (Tone | "bold" | "dim")[]) => string;

export const painter =
  (color = false): Paint =>
  (text, ...styles) =>
    color && text ? `\x1b[${styles.map((style) => SGR[style]).join(";")}m${text}\x1b[0m` : text;

export const pad = (text: string, width: number): string => text + " ".repeat(Math.max(0, width - widthOf(text)));

export const widest = (texts: string[]): number => texts.reduce((most, text) => Math.max(most, widthOf(text)), 0);

/** Safe lines of at most `width` columns. A longer word, such as a hash or a URL, stays whole so that it can be copied. */
export function wrap(text: string, width = Infinity): string[] {
  const lines: string[] = [];
  for (const paragraph of visible(text).split("\n")) {
    let [line, used] = ["", 0];
    for (const word of paragraph.split(/(?<=\S)(?= )/)) {
      const size = widthOf(word);
      if (used > 0 && used + size > Math.max(width, 20)) {
        lines.push(line);
        line = word.trimStart();
        used = widthOf(line);
      } else [line, used] = [line + word, used + size];
    }
    lines.push(line);
  }
  return lines.map(plain);
}

/** Text after a lead that is `indent` columns wide, with its further lines lined up under the first. */
export const hang = (lead: string, indent: number, text: string, width = Infinity): string =>
  lead + wrap(text, width - indent).join(`\n${" ".repeat(indent)}`);

/** Aligned columns, one line a row, with no final newline. Cells are made safe. */
export function table(columns: string[], rows: string[][]): string {
  const lines = [columns, ...rows].map((cells) => cells.map(plainLine));
  const widths = columns.map((_, index) => widest(lines.map((cells) => cells[index] ?? "")));
  const join = (cells: string[]) => cells.map((cell, index) => pad(cell, widths[index] ?? 0)).join("  ");
  return lines.map((cells) => join(cells).trimEnd()).join("\n");
}

export function facts(rows: [string, string][], paint: Paint, width?: number): string[] {
  const column = widest(rows.map(([label]) => plainLine(label)));
  return rows.map(([label, value]) =>
    hang(`  ${paint(pad(plainLine(label), column), "dim")}  `, column + 4, value, width),
  );
}

/** A frozen plan in words, for whoever approves it. */
export function renderScope(study: Scope & { study_id: string }, options: { color?: boolean; width?: number } = {}) {
  const { color, width } = options;
  const paint = painter(color);
  const section = (title: string, lines: string[]) => (lines.length > 0 ? ["", paint(title, "bold"), ...lines] : []);
  const item = (mark: string, text: string, tone?: Tone) =>
    hang(`  ${tone ? paint(mark, tone) : paint(mark, "dim")} `, mark.length + 3, text, width);
  const lines = [
    `${paint(plainLine(study.plan.name), "bold")} ${paint(`(${study.plan.kind} study)`, "dim")}`,
    ...(study.description.hypothesis ? wrap(study.description.hypothesis, width) : []),
    ...planLists(study).flatMap(({ title, items, ordered }) =>
      section(
        title,
        items.map((text, index) => item(ordered ? `${index + 1}.` : "-", text)),
      ),
    ),
    ...section(
      "Gates",
      gateChecks(study).map(({ name, status, detail }) => item(MARKS[status], `${name}: ${detail}`, status)),
    ),
    ...section(
      "Limitations",
      study.limitations.map(({ message }) => item("-", message)),
    ),
    ...section("Plan", facts([...planFacts(study), ["Study", study.study_id]], paint, width)),
    "",
    `Consent phrase: ${paint(plainLine(study.consent_phrase), "bold")}`,
  ];
  return `${lines.join("\n")}\n`;
}
