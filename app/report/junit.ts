import type { Check } from "../core/blocks.ts";
import type { Content } from "./content.ts";
import { toText } from "./text.ts";
import { visible } from "./words.ts";

interface Case {
  group: string;
  name: string;
  detail: string;
  /** Never `skipped`, which CI takes for fine. */
  result: "pass" | "failure" | "error";
  type: string;
}

const RESULTS = { held: "pass", broken: "failure", undecided: "error" } as const;
const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

const text = (value: string) => visible(value).replace(/[&<>"]/g, (char) => ENTITIES[char] ?? char);

const attributes = (values: Record<string, string | number | undefined>) =>
  Object.entries(values)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => ` ${name}="${text(String(value)).replaceAll("\n", "&#10;")}"`)
    .join("");

export function toJunit(content: Content): string {
  const { report, name } = content;
  const cases = casesOf(content);
  const count = (result: Case["result"]) => cases.filter((each) => each.result === result).length;
  const time = (report.duration_ms ?? 0) / 1000;
  const totals = { tests: cases.length, failures: count("failure"), errors: count("error"), time };
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites${attributes({ name: "shakedown", ...totals })}>`,
    `  <testsuite${attributes({ name, ...totals, timestamp: report.started_at?.slice(0, 19) })}>`,
    "    <properties>",
    ...content.record.map(([label, value]) => `      <property${attributes({ name: label, value })}/>`),
    "    </properties>",
    ...cases.map((each, index) => testCase(name, each, index === 0 ? time : 0)),
    `    <system-out>${text(toText(content, {}))}</system-out>`,
    "  </testsuite>",
    "</testsuites>\n",
  ].join("\n");
}

function casesOf({ report, blocks, cleanup, problem }: Content): Case[] {
  const proven = report.outcome === "passed" && report.conclusive;
  const verdict: Case = {
    group: "Verdict",
    name: "verdict",
    detail: [report.verdict, problem].filter(Boolean).join("\n"),
    result: proven ? "pass" : report.outcome === "deviated" ? "failure" : "error",
    type: report.outcome === "passed" ? "not-conclusive" : report.outcome,
  };
  const toCase = (group: string, { name, status, detail }: Check): Case => ({
    group,
    name,
    detail,
    result: RESULTS[status],
    type: status,
  });
  // A study can pass with a check that missed, such as one probe of a score. CI must agree with the exit code, so the
  // miss is then told in the suite's output, and is not a case.
  const checks = blocks
    .flatMap((block) => (block.type === "checks" ? block.items.map((item) => toCase(block.title, item)) : []))
    .filter(({ result }) => !proven || result === "pass");
  const left = cleanup.checks.filter(({ status }) => status !== "held").map(({ name, detail }) => `${name}: ${detail}`);
  const tidied = toCase("Clean-up", {
    name: "nothing is left behind",
    status: ({ clean: "held", residue: "broken", unknown: "undecided" } as const)[report.cleanup.status],
    detail: [cleanup.summary, ...left].join("\n"),
  });
  return numbered([verdict, ...checks, ...(report.run_id ? [tidied] : [])]);
}

/** CI keeps one case of a name, and could keep the pass. */
function numbered(cases: Case[]): Case[] {
  const seen = new Map<string, number>();
  return cases.map((each) => {
    const key = `${each.group}\n${each.name}`;
    const count = (seen.get(key) ?? 0) + 1;
    seen.set(key, count);
    return count > 1 ? { ...each, name: `${each.name} (${count})` } : each;
  });
}

function testCase(study: string, { group, name, detail, result, type }: Case, time: number): string {
  const body =
    result === "pass"
      ? `<system-out>${text(detail)}</system-out>`
      : `<${result}${attributes({ type, message: detail.split("\n", 1)[0] })}>${text(detail)}</${result}>`;
  return `    <testcase${attributes({ classname: `${study}.${group}`, name, time })}>${body}</testcase>`;
}
