import type { Block, Check } from "../core/blocks.ts";
import type { Note } from "../core/outcome.ts";
import { formatDuration, plural } from "../core/units.ts";
import type { Content, RenderOptions } from "./content.ts";
import { sparklines } from "./series.ts";
import { facts, hang, type Paint, pad, painter, plain, plainLine, table, widest, wrap } from "./terminal.ts";
import { logText, MARKS, splitMessage } from "./words.ts";

/** The most rows of one block in a short summary. */
const BRIEF_ROWS = 12;

interface Pen {
  paint: Paint;
  width: number;
}

export function toText(content: Content, { color, width = Infinity, brief }: RenderOptions): string {
  const { report, standing, cleanup } = content;
  const paint = painter(color);
  const pen = { paint, width };
  const section = (title: string, lines: string[]) =>
    lines.length > 0 ? ["", paint(plainLine(title), "bold"), ...lines] : [];
  const notes = (mark: string, items: Note[]) =>
    items.flatMap(({ message }) => {
      const [first, quoted] = splitMessage(message);
      return [hang(`  ${mark} `, 4, first, width), ...(quoted && !brief ? quote(quoted, paint) : [])];
    });
  const blocks = brief ? content.blocks.filter((block) => !block.detail && block.type !== "chart") : content.blocks;
  const clean = report.cleanup.status === "clean";

  const lines = [
    `${paint(`${MARKS[standing.tone]} ${standing.label.toUpperCase()}`, "bold", standing.tone)}  ${paint(plainLine(report.name ?? ""), "bold")}`,
    hang("  ", 2, report.verdict, width),
    ...indented(content.problem ?? ""),
    ...blocks.flatMap((block) => section(block.title, brief ? briefly(block, pen) : draw(block, pen))),
    ...section("Warnings", notes(paint("!", "undecided"), content.warnings)),
    ...(brief ? [] : section("Limitations", notes("-", content.limitations))),
    ...(clean && (brief || !report.run_id)
      ? []
      : section("Clean-up", [
          `  ${clean ? cleanup.summary : paint(cleanup.summary, "broken")}`,
          ...checks(brief ? cleanup.checks.filter(({ status }) => status !== "held") : cleanup.checks, pen),
        ])),
    ...(brief ? footer(content, paint) : section("Record", facts(content.record, paint, width))),
  ];
  return `${lines.map((line) => line.trimEnd()).join("\n")}\n`;
}

function footer({ report, limitations }: Content, paint: Paint): string[] {
  if (!report.run_id) return [];
  const parts = [
    report.duration_ms !== null && `Took ${formatDuration(report.duration_ms)}.`,
    report.cleanup.status === "clean" && "Nothing was left behind.",
  ];
  const more = limitations.length > 0 ? `, with ${plural(limitations.length, "limitation")}` : "";
  const summary = parts.filter(Boolean).join(" ");
  return [
    "",
    ...(summary ? [paint(summary, "dim")] : []),
    paint(`Full report${more}: shakedown report ${plainLine(report.run_id)}`, "dim"),
  ];
}

/** Cuts a long block short, dropping what held before what did not. */
function briefly(block: Block, pen: Pen): string[] {
  const cut = <Row extends { status?: string }>(rows: Row[]) => {
    const first = rows.toSorted((a, b) => Number(a.status === "held") - Number(b.status === "held"));
    const kept = new Set(first.slice(0, BRIEF_ROWS));
    return rows.filter((row) => kept.has(row));
  };
  const more = (total: number) => (total > BRIEF_ROWS ? [pen.paint(`  and ${total - BRIEF_ROWS} more`, "dim")] : []);
  if (block.type === "checks") return [...checks(cut(block.items), pen), ...more(block.items.length)];
  if (block.type === "table") return [...draw({ ...block, rows: cut(block.rows) }, pen), ...more(block.rows.length)];
  const lines = draw(block, pen);
  return [...lines.slice(0, BRIEF_ROWS), ...more(lines.length)];
}

function draw(block: Block, pen: Pen): string[] {
  const { paint, width } = pen;
  switch (block.type) {
    case "facts":
      return facts(block.rows, paint, width);
    case "checks":
      return checks(block.items, pen);
    case "log":
      return quote(block.text, paint);
    case "table":
      return grid(block, pen);
    case "chart": {
      const rows = sparklines(block);
      const column = widest(rows.map(([name]) => plainLine(name)));
      return rows.map(
        ([name, bars, note]) =>
          `  ${paint(pad(plainLine(name), column), "dim")}  ${paint(bars, "neutral")}  ${plainLine(note)}`,
      );
    }
  }
}

/** The bar keeps captured output from passing for a line of ours. */
const quote = (text: string, paint: Paint) =>
  plain(logText(text))
    .split("\n")
    .map((line) => `  ${paint("│", "dim")} ${line}`);

function grid({ columns, rows }: Block & { type: "table" }, { paint, width }: Pen): string[] {
  const marked = rows.some(({ status }) => status);
  const indent = marked ? 4 : 2;
  const lead = (status?: Check["status"]) => (status ? `  ${paint(MARKS[status], status)} ` : " ".repeat(indent));
  // The last column is often a sentence, and wraps within what the others leave.
  const [head = "", ...lines] = table(
    columns.slice(0, -1),
    rows.map(({ cells }) => cells.slice(0, columns.length - 1)),
  ).split("\n");
  const start = columns.length > 1 ? widest([head, ...lines]) + 2 : 0;
  return [
    lead() + paint(pad(head, start) + plainLine(columns.at(-1) ?? ""), "dim"),
    ...rows.map(({ cells, status }, index) =>
      hang(lead(status) + pad(lines[index] ?? "", start), indent + start, cells[columns.length - 1] ?? "", width),
    ),
  ];
}

function checks(items: Check[], { paint, width }: Pen): string[] {
  const column = widest(items.map(({ name }) => plainLine(name)));
  const beside = column <= 40 && width - column > 46;
  return items.flatMap(({ name, status, detail }) => {
    const mark = `  ${paint(MARKS[status], status)} `;
    const shade = (line: string) => (status === "held" ? paint(line, "dim") : line);
    const indent = " ".repeat(beside ? column + 6 : 6);
    const [first = "", ...rest] = wrap(detail, width - indent.length).map(shade);
    const further = rest.map((line) => indent + line);
    if (beside) return [`${mark}${pad(plainLine(name), column)}  ${first}`, ...further];
    return [hang(mark, 4, name, width), ...(detail ? [indent + first, ...further] : [])];
  });
}

const indented = (text: string) => (text ? plain(text).split("\n") : []).map((line) => `  ${line}`);
