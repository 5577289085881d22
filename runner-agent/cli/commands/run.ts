import type { Report } from "../../../app/core/kind.ts";
import { guessKind } from "../../../app/core/kinds/index.ts";
import type { KindName } from "../../../app/core/plan.ts";
import { refusalReport } from "../../../app/core/report.ts";
import { render } from "../../../app/report/render.ts";
import { renderScope } from "../../../app/report/terminal.ts";
import { loadFrontend } from "../../engines/index.ts";
import type { Handler } from "../command.ts";
import { withControlPlane } from "../connect.ts";
import { asRefusal, describeFailure } from "../failure.ts";
import { screen } from "../output.ts";
import { consentsOf } from "../records.ts";
import { prepareReportFiles } from "../report-files.ts";
import { runStudy } from "../run-study.ts";
import { stopSignal } from "../signals.ts";
import { originOf } from "../study-file.ts";

type Call = Parameters<Handler>[0];

/** Runs a study and prints how it ended. Resolves to the report, where there is one. */
export async function runAndPrint({ args: [target = ""], flags, out }: Call): Promise<Report | null> {
  const writeFiles = prepareReportFiles(flags, target);
  const signal = stopSignal(out);
  let kind: KindName = "service";
  const onRead = (text: string) => {
    kind = guessKind(text);
  };
  const shaped = async (report: Report) =>
    (await loadFrontend(report.kind ?? kind)).report?.(report, { source: originOf(target), flags }) ?? report;
  try {
    return await withControlPlane(flags, async (plane) => {
      const ending = await runStudy(target, { plane, flags, out, signal, onRead });
      if (!ending) return null;
      if ("queued" in ending) {
        out.result(ending.queued, ending.queued.run_id);
        return null;
      }
      const [study, report] = [ending.study, await shaped(ending.report)];
      if (flags.report) await writeFiles(report, { consents: await consentsOf(plane, report) });
      const text = async () =>
        report.dry_run
          ? `${renderScope(study, screen())}\n${report.verdict}`
          : render(report, "text", { ...screen(), brief: true });
      out.result(report, out.agent ? "" : await text());
      return report;
    });
  } catch (error) {
    const refusal = asRefusal(error);
    const report = await shaped(refusalReport(refusal));
    await writeFiles(report);
    out.say(describeFailure(refusal, target));
    out.result(report, "");
    return report;
  }
}

const run: Handler = async (call) => (await runAndPrint(call))?.exit_code ?? 0;
export default run;
