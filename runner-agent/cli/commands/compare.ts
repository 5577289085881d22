import { existsSync } from "node:fs";
import { parse } from "node:path";
import { type ComparedRun, type Comparison, compareRuns } from "../../../app/core/compare.ts";
import { escapeMarkdown, markdownTable } from "../../../app/report/markdown.ts";
import { plainLine, table } from "../../../app/report/terminal.ts";
import type { Flags } from "../../engines/engine.ts";
import { readBundle } from "../bundle-file.ts";
import type { Handler } from "../command.ts";
import { withControlPlane } from "../connect.ts";
import { wordsFlag } from "../options.ts";
import { fetchReport, fetchStudy } from "../records.ts";

const compare: Handler = async ({ args: [a = "", b = ""], flags, out }) => {
  const [first, second] = wordsFlag(flags.labels);
  const comparison = await compareRuns(await load(a, first, flags), await load(b, second, flags));
  out.result(
    comparison,
    flags.format === "json" ? JSON.stringify(comparison, null, 2) : draw(comparison, flags.format),
  );
  return comparison.exit_code;
};
export default compare;

async function load(name: string, label: string | undefined, flags: Flags): Promise<ComparedRun> {
  if (existsSync(name) || !/^(st|run)_\w+$/.test(name))
    return { ...(await readBundle(name)), label: label ?? parse(name).name };
  return withControlPlane(flags, async (plane) => {
    const report = await fetchReport(plane, name);
    return { plan: (await fetchStudy(plane, String(report.study_id))).plan, report, label: label ?? name };
  });
}

function draw({ verdict, differences, unchanged, a, b }: Comparison, format: unknown): string {
  const columns = ["Measure", a.label, b.label, "Change"];
  const rows = [...differences, ...unchanged].map((each) => [each.name, each.a.text, each.b.text, each.change]);
  const [line, grid] =
    format === "markdown"
      ? [
          escapeMarkdown(verdict),
          markdownTable(
            columns,
            rows.map((cells) => ({ cells })),
          ),
        ]
      : [plainLine(verdict), table(columns, rows)];
  return rows.length > 0 ? `${line}\n\n${grid}` : line;
}
