import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Report } from "../../../app/core/kind.ts";
import { render } from "../../../app/report/render.ts";
import { packageFile } from "../../paths.ts";
import type { Handler } from "../command.ts";
import { withControlPlane } from "../connect.ts";
import { screen } from "../output.ts";
import { runStudy } from "../run-study.ts";
import { stopSignal } from "../signals.ts";

const ACTS = [
  { file: "fragile.yaml", expected: "deviated", says: "First, a service that waits for its slow dependency." },
  { file: "mended.yaml", expected: "passed", says: "Now the same service, mended to give up in time." },
];

const demo: Handler = async ({ out }) => {
  const signal = stopSignal(out);
  const reports: Report[] = [];
  // A copy, since the package may lie inside a repository that has nothing to do with it.
  const folder = mkdtempSync(join(tmpdir(), "shakedown-demo-"));
  cpSync(packageFile("examples/demo"), folder, { recursive: true });
  await withControlPlane({ server: "" }, async (plane) => {
    for (const { file, says } of ACTS) {
      if (signal.aborted) return;
      out.say(`${says}\n`);
      const ending = await runStudy(join(folder, file), { plane, flags: {}, out, signal });
      if (!ending || !("report" in ending)) return;
      reports.push(ending.report);
      if (!out.agent) out.result(null, `\n${await render(ending.report, "text", { ...screen(), brief: true })}\n`);
    }
  }).finally(() => rmSync(folder, { recursive: true, force: true }));

  const surprise = ACTS.findIndex(({ expected }, at) => reports[at]?.outcome !== expected);
  const closing = [
    `Both studies are in ${packageFile("examples/demo")}`,
    `See the charts:       shakedown report ${reports[0]?.run_id} --format html > report.html`,
    "Study your own code:  shakedown init",
  ];
  out.result(
    { reports },
    surprise < 0 ? closing.join("\n") : "The demo did not go as it should. Try: shakedown doctor",
  );
  return surprise < 0 ? 0 : reports[surprise]?.exit_code || 1;
};
export default demo;
