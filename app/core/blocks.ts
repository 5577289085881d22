/**
 * What a kind has to show, apart from any format. Text, Markdown, JUnit, HTML and the console all draw these blocks,
 * and treat every string in them as plain text.
 */
export type Block = { title: string /** Left out of short summaries. */; detail?: boolean } & (
  | { type: "facts"; rows: [label: string, value: string][] }
  | { type: "table"; columns: string[]; rows: { cells: string[]; status?: Status }[] }
  | { type: "checks"; items: Check[] }
  | ({ type: "chart" } & Chart)
  /** Output, a transcript, a diff or a file. Untrusted. */
  | { type: "log"; text: string }
);

export type Status = "held" | "broken" | "undecided";

/** One thing that was judged. Each is a test case in JUnit. */
export interface Check {
  name: string;
  status: Status;
  /** The evidence, with its numbers. */
  detail: string;
  interval?: { value: number; low: number; high: number; threshold: number; unit: string };
}

export interface Chart {
  x: { label: string; log?: boolean };
  y: { label: string; min?: number; max?: number };
  /** A null value is a gap. Points are in order of x. */
  series: { name: string; points: [x: number, y: number | null][] }[];
  shaded?: { from: number; to: number; label: string }[];
  thresholds?: { y: number; label: string }[];
}
