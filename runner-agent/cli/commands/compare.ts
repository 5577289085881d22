import { type Comparison, compareRuns } from "../../../app/core/compare.ts";
import { escapeMarkdown, markdownTable } from "../../../app/report/markdown.ts";
import { plainLine, table } from "../../../app/report/terminal.ts";
import type { Handler } from "../command.ts";
import { loadCompared } from "../compared.ts";
import { withControlPlane } from "../connect.ts";
import { wordsFlag } from "../options.ts";

const compare: Handler = async ({ args: [a = "", b = ""], flags, out }) => {
  const [first, second] = wordsFlag(flags.labels);
  const load = (name: string, label?: string) => loadCompared(name, (use) => withControlPlane(flags, use), label);
  const comparison = await compareRuns(await load(a, first), await load(b, second));
  out.result(
    comparison,
    flags.format === "json" ? JSON.stringify(comparison, null, 2) : draw(comparison, flags.format),
  );
  return comparison.exit_code;
};
export default compare;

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
