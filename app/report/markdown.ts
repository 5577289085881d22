import type { Block, Check } from "../core/blocks.ts";
import type { Note } from "../core/outcome.ts";
import type { Content } from "./content.ts";
import { sparklines } from "./series.ts";
import { logText, oneLine, splitMessage, type Tone } from "./words.ts";

const ICONS: Record<Tone, string> = { held: "✅", broken: "❌", undecided: "⚠️", neutral: "ℹ️" };
const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };

/** GitHub takes 65,536 characters in a comment, so logs share well under that. The other formats have them whole. */
const LOG_BUDGET = 24_000;

/** One line that stays text: no markup, link, image, mention, issue reference or table cell of its own. */
export function escapeMarkdown(text: string): string {
  return (
    oneLine(text)
      .trim()
      .replace(/[\\`*[\]|~$#]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|^[-+=]/gu, "\\$&")
      .replace(/^(\d+)([.)])(?= |$)/, "$1\\$2")
      .replace(/[&<>]/g, (char) => ENTITIES[char] ?? char)
      // GitHub links and notifies after it has read the Markdown, where only an invisible break stops it.
      .replace(/@|#(?=\d)|:(?=\/\/)|www(?=\.)/gi, "$&&#8203;")
  );
}

export function toMarkdown(content: Content): string {
  const { report, standing, cleanup } = content;
  const logs = content.blocks.filter((block) => block.type === "log").length + content.warnings.length;
  const limit = Math.floor(LOG_BUDGET / Math.max(1, logs));
  const section = (title: string, body: string) => body && `### ${escapeMarkdown(title)}\n\n${body}`;
  const notes = (items: Note[]) =>
    items
      .map(({ message }) => {
        const [first, quoted] = splitMessage(message);
        const output = quoted && `\n${excerpt(quoted, limit).replace(/^/gm, "  ")}`;
        return `- ${escapeMarkdown(first)}${output}`;
      })
      .join("\n");
  const shown = (block: Block) => section(block.title, draw(block, limit));
  const clean = report.cleanup.status === "clean";
  const tidying = section(
    "Clean-up",
    paragraphs([cleanup.summary, cleanup.checks.length > 0 && checks(cleanup.checks)]),
  );

  return `${paragraphs([
    `## ${ICONS[standing.tone]} ${standing.label}: ${escapeMarkdown(content.name)}`,
    escapeMarkdown(report.verdict),
    content.problem && fenced(logText(content.problem)),
    !clean && tidying,
    ...content.blocks.filter((block) => !block.detail).map(shown),
    section("Warnings", notes(content.warnings)),
    "<details>\n<summary>Details, limitations and record</summary>",
    ...content.blocks.filter((block) => block.detail).map(shown),
    section("Limitations", notes(content.limitations)),
    clean && report.run_id && tidying,
    section("Record", facts(content.record)),
    "</details>",
  ])}\n`;
}

const paragraphs = (parts: (string | false | null)[]) => parts.filter(Boolean).join("\n\n");

function draw(block: Block, logLimit: number): string {
  switch (block.type) {
    case "facts":
      return facts(block.rows);
    case "checks":
      return checks(block.items);
    case "table":
      return markdownTable(block.columns, block.rows);
    case "log":
      return excerpt(block.text, logLimit);
    case "chart": {
      const rows = sparklines(block);
      const column = Math.max(...rows.map(([name]) => oneLine(name).length));
      return fenced(
        rows.map(([name, bars, note]) => `${oneLine(name).padEnd(column)}  ${bars}  ${oneLine(note)}`).join("\n"),
      );
    }
  }
}

const facts = (rows: [string, string][]) =>
  rows.map(([label, value]) => `- **${escapeMarkdown(label)}:** ${escapeMarkdown(value)}`).join("\n");

const checks = (items: Check[]) =>
  markdownTable(
    ["Check", "Evidence"],
    items.map(({ name, detail, status }) => ({ cells: [name, detail], status })),
  );

export function markdownTable(columns: string[], rows: { cells: string[]; status?: Tone }[]): string {
  const marked = rows.some(({ status }) => status);
  const line = (mark: string, cells: string[]) => `| ${[...(marked ? [mark] : []), ...cells].join(" | ")} |`;
  return [
    line("", columns.map(escapeMarkdown)),
    line(
      "---",
      columns.map(() => "---"),
    ),
    ...rows.map(({ cells, status }) => line(status ? ICONS[status] : "", cells.map(escapeMarkdown))),
  ].join("\n");
}

function excerpt(output: string, limit: number): string {
  const text = logText(output);
  if (text.length <= limit) return fenced(text);
  const [head, tail] = [text.slice(0, limit / 2), text.slice(-Math.ceil(limit / 2))];
  // A cut can fall inside a character, so the halves are made safe again.
  return fenced(logText(`${head}\n[${text.length - limit} characters left out]\n${tail}`));
}

/** The fence is longer than any run of backticks inside, so the text cannot close it. */
function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}text\n${text}\n${fence}`;
}
