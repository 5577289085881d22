import { contentOf } from "../../app/report/content.ts";

/** Text that tries to be markup, a link, a mention, a terminal escape or a CI command. */
export const HOSTILE = [
  `"'><script>document.title="pwned"</script><img src=x onerror="document.title='pwned'"></title></svg></style></pre>]]>&amp;`,
  "| a | **b** _c_ ~~d~~ [e](//localhost/x) ![f](//localhost/x) http://localhost/x www.localhost.test @team #12 `g` $h$ \\",
  "```",
  "# heading",
  "::error::forged ##[error]forged",
  "\x1b[2J\x1b]0;title\x07\x9b31m\r\b\x00\u202e\ud800\uffff",
].join("\n");

const COMMON = {
  schema: "shakedown/report/v1",
  kind: null,
  name: "checkout",
  study_id: "study-1",
  run_id: "run-1",
  plan_hash: "ab".repeat(32),
  outcome: "passed",
  conclusive: true,
  verdict: "It held.",
  exit_code: 0,
  dry_run: false,
  seed: 0,
  started_at: "2026-01-02T03:04:05.000Z",
  duration_ms: 13_000,
  warnings: [],
  limitations: [],
  interrupted_by: null,
  cleanup: { status: "clean", items: [] },
  error: null,
};

/** A report of no kind, with the blocks that a kind would give. */
export async function sample(fields = {}, blocks = [], consents = []) {
  return { ...(await contentOf({ ...COMMON, ...fields }, consents)), blocks };
}

/** A report with this text in every field that can hold text, and a block of every type. */
export function filledWith(text) {
  const note = { code: text, message: `${text.replaceAll("\n", " ")}\n${text}` };
  const interval = { value: 97, low: 96, high: 98, threshold: 99, unit: text };
  const chart = {
    x: { label: text },
    y: { label: text },
    series: [1, 2].map((y) => ({ name: text, points: [0, 1, 2].map((x) => [x, x * y]) })),
    shaded: [{ from: 1, to: 2, label: text }],
    thresholds: [{ y: 1, label: text }],
  };
  return sample(
    {
      name: text,
      run_id: text,
      verdict: text,
      outcome: "deviated",
      exit_code: 1,
      warnings: [note],
      limitations: [note],
      error: { stage: text, type: text, message: `First line\n${text}` },
      cleanup: { status: "residue", items: [{ description: text, status: "failed", message: text }] },
    },
    [
      { type: "facts", rows: [[text, text]] },
      { type: "table", columns: [text, text], rows: [{ cells: [text, text], status: "held" }] },
      { type: "checks", items: [{ name: text, status: "broken", detail: text, interval }] },
      { type: "chart", ...chart },
      { type: "log", text },
    ].map((block) => ({ title: text, ...block })),
    [{ person: text, plan_hash: text, created_at: 0 }],
  );
}
