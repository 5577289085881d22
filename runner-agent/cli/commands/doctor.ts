import { plainLine } from "../../../app/report/terminal.ts";
import type { Handler } from "../command.ts";
import { checksFor, examine } from "../doctor/checks.ts";

const doctor: Handler = async ({ flags, out }) => {
  const checks = await Promise.all(checksFor(flags).map(examine));
  const ok = checks.every((check) => check.ok || !check.required);
  const width = Math.max(...checks.map(({ name }) => name.length));
  const lines = checks.flatMap(({ name, ok, required, detail, needed_for, fix }) => {
    const head = `${(ok ? "ok" : required ? "FAILED" : "lacking").padEnd(7)}  ${name.padEnd(width)}  `;
    const more = ok ? [] : [needed_for && `Needed only for ${needed_for}.`, fix].flatMap((line) => line || []);
    return [head + plainLine(detail), ...more.map((line) => " ".repeat(head.length) + line)];
  });
  const verdict = ok
    ? "Service studies can run here. Try: shakedown demo"
    : "Put right what FAILED before running a study.";
  out.result({ ok, checks }, [...lines, "", verdict].join("\n"));
  return ok ? 0 : 1;
};

export default doctor;
